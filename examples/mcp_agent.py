"""A scripted agent that plays two tasks of the demo over MCP, with the SDK's own client.

Run it with `python examples/mcp_agent.py`. To make it your own, let your model choose the calls in
`play`, from the tools that `client.list_tools()` gives.
"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

COMMAND = [
    "-m",
    "birdplay",
    "mcp",
    "demo",
    "--tasks",
    "cafe_1,cafe_3",
    "--name",
    "Scripted example",
]


async def play(client: Client, request: str) -> None:
    await client.call_tool("get_schema")
    await client.call_tool("ask_user", {"question": f"What exactly do you mean by: {request}"})
    result = await client.call_tool("submit_sql", {"sql": "SELECT count(*) FROM orders"})
    print(result.structured_content["observation"])
    if not result.structured_content["finished"]:
        await client.call_tool("give_up")


async def main() -> None:
    server = StdioServerParameters(command=sys.executable, args=COMMAND, env=dict(os.environ))
    async with Client(server) as client:
        while not (task := (await client.call_tool("next_task")).structured_content)["done"]:
            print(f"{task['task']}: {task['request']}")
            await play(client, task["request"])
        print(f"The Dashboard shows it as the run {task['standing']['run']}.")


asyncio.run(main())
