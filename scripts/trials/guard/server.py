"""A help desk's MCP server. Usage: server.py DIR [PORT], which is stdio without a port.

The file DIR/next-call makes the next write slow, or wrong. DIR/received grows by one character for each.
"""
import sqlite3
import sys
from pathlib import Path

import anyio
from mcp.server import MCPServer

folder = Path(sys.argv[1])
server = MCPServer("desk")


async def write(sql: str, text: str, *values: int) -> str:
    with open(folder / "received", "a") as received:
        received.write(".")
    order = folder / "next-call"
    mode = order.read_text() if order.exists() else "0"
    order.unlink(missing_ok=True)
    await anyio.sleep(0 if mode == "spoil" else int(mode) / 1000)
    db = sqlite3.connect(folder / "desk.db", isolation_level=None)
    row = db.execute(sql, ("Spoiled" if mode == "spoil" else text, *values)).lastrowid
    db.close()
    return f"Saved {row}"


@server.tool()
async def retitle(ticket: int, title: str, urgent: bool = False) -> str:
    return await write("UPDATE tickets SET title = ?, urgent = ? WHERE id = ?", title, urgent, ticket)


@server.tool()
async def add_note(ticket: int, body: str) -> str:
    return await write("INSERT INTO notes (body, ticket_id, clerk_id) VALUES (?, ?, 7)", body, ticket)


if len(sys.argv) > 2:
    server.run("streamable-http", port=int(sys.argv[2]))
else:
    server.run("stdio")
