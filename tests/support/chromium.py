"""Steps in a real browser."""

import os
from pathlib import Path

from gateway.demo.site import LOGIN_PASSWORD

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"]


async def screenshot(page, name):
    """Saved where LIT_SCREENSHOTS names a folder. Either way, the page must fit its window."""
    if folder := os.environ.get("LIT_SCREENSHOTS"):
        await page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")


async def log_in(page, login):
    await page.wait_for_function(
        "document.activeElement.id == 'user_login'"
    )  # WordPress moves the focus late.
    await page.fill("#user_login", login)
    await page.fill("#user_pass", LOGIN_PASSWORD)
    await page.click("#wp-submit")
