"""Makes the tool calls that come on stdin, one to a line. Usage: client.py URL, or client.py COMMAND..."""
import json
import sys

import anyio
from mcp import Client, StdioServerParameters


async def call(client: Client, order: dict) -> None:
    timeout = order["timeoutMs"] / 1000 if "timeoutMs" in order else None
    try:
        result = await client.call_tool(order["kind"], order["fields"], timeout)
        answer = {"isError": result.is_error, "text": result.content[0].text}
    except Exception as error:
        answer = {"isError": True, "text": f"{type(error).__name__}: {error}"}
    print(json.dumps({"id": order["id"], **answer}), flush=True)


async def main(first: str, *rest: str) -> None:
    server = StdioServerParameters(command=first, args=list(rest)) if rest else first
    async with Client(server) as client, anyio.create_task_group() as calls:
        await client.list_tools()
        print("ready", flush=True)
        async for line in anyio.wrap_file(sys.stdin):
            calls.start_soon(call, client, json.loads(line))


anyio.run(main, *sys.argv[1:])
