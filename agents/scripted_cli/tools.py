"""Calling the team tools over MCP, as any CLI does."""

import http.client
import json
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

TRIES = 5
PATIENCE_SECONDS = 120
FAILURES = (OSError, http.client.HTTPException, ValueError, KeyError)


def request(url: str, method: str, params: Mapping[str, object]) -> dict[str, Any]:
    """The result, or one of FAILURES."""
    address = urlsplit(url)
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers = {
        "Authorization": f"Bearer {os.environ['TEAMRUN_AGENT_TOKEN']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    connection = http.client.HTTPConnection(address.netloc, timeout=PATIENCE_SECONDS)
    try:
        connection.request("POST", address.path, json.dumps(body), headers)
        return dict(json.load(connection.getresponse())["result"])
    finally:
        connection.close()


def call_tool(url: str, tool: str, arguments: Mapping[str, object]) -> tuple[bool, str]:
    """Whether the call succeeded, and the tool's answer. A call that is cut is sent again, as a model would."""
    problem = ""
    for _ in range(TRIES):
        try:
            result = request(url, "tools/call", {"name": tool, "arguments": arguments})
            return not result.get("isError"), result["content"][0]["text"]
        except FAILURES as error:
            problem = repr(error)
    return False, problem
