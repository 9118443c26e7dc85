"""Usage: client.py [TOOL JSON]. Asks `planloom mcp` through the official client.

It prints the tool's answer, and exits 1 on a tool error. With no tool, it lists their schemas.
"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def ask(name=None, arguments="{}"):
    server = StdioServerParameters(command="planloom", args=["mcp"], env=os.environ)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        if name is None:
            tools = (await session.list_tools()).tools
            assert all(tool.description for tool in tools)
            return json.dumps({tool.name: tool.input_schema for tool in tools}), False
        result = await session.call_tool(name, json.loads(arguments))
        return result.content[0].text, result.is_error


answer, has_failed = asyncio.run(ask(*sys.argv[1:]))
print(answer)
sys.exit(int(has_failed))
