"""A transfer that only streaming gets through in little memory."""

import asyncio
import hashlib

from tests.support.client import fetch

GIGABYTE, CHUNK = 2**30, bytes(range(256)) * 4096


async def chunks():
    for _ in range(GIGABYTE // len(CHUNK)):
        yield CHUNK


async def checksum(stream):
    await asyncio.sleep(1)  # A slow reader, so that only back pressure keeps the memory flat.
    digest, size = hashlib.sha1(), 0
    async for chunk in stream.iter_any():
        digest.update(chunk)
        size += len(chunk)
    return f"{size} {digest.hexdigest()}"


async def assert_passes_each_way(hub, http, url, method):
    """`url` gives the chunks on GET, and answers `method` with the checksum of the body."""
    before = hub.kilobytes("VmRSS")
    async with http.get(url) as response:
        downloaded = await checksum(response.content)
    uploaded = (await fetch(http, method, url, data=chunks())).text
    growth = hub.kilobytes("VmHWM") - before
    print(f"peak growth: {growth} kB")
    assert downloaded == uploaded and uploaded.startswith(str(GIGABYTE)) and growth < 50_000
