"""Calling the team tools over MCP, as any CLI does."""

import http.client
import json
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

TRIES = 5
PATIENCE_SECONDS = 120


def call_tool(url: str, tool: str, arguments: Mapping[str, object]) -> tuple[bool, str]:
    """Whether it succeeded, and what it said. A call that is cut is sent again, as a model would."""
    address = urlsplit(url)
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    headers = {
        "Authorization": f"Bearer {os.environ['TEAMRUN_AGENT_TOKEN']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    problem = ""
    for _ in range(TRIES):
        connection = http.client.HTTPConnection(address.netloc, timeout=PATIENCE_SECONDS)
        try:
            connection.request("POST", address.path, json.dumps(body), headers)
            result = json.load(connection.getresponse())["result"]
            return not result.get("isError"), result["content"][0]["text"]
        except (OSError, http.client.HTTPException, ValueError, KeyError) as error:
            problem = repr(error)
        finally:
            connection.close()
    return False, problem
