"""FastMCP's proxy at its cheapest: one shared session, stateless JSON replies, no authentication."""

import sys

import uvloop
from fastmcp import Client
from fastmcp.server import create_proxy


async def main(port: int, upstream: str) -> None:
    async with Client(f"{upstream}/mcp", mode="legacy") as shared:
        await create_proxy(shared).run_http_async(
            show_banner=False,
            host="127.0.0.1",
            port=port,
            log_level="error",
            json_response=True,
            stateless_http=True,
        )


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2]))
