"""Calling the team tools over MCP, as any CLI does."""

import json
import os
import socket
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

TRIES = 5
PATIENCE_SECONDS = 120
FAILURES = (OSError, ValueError, KeyError)


def request(url: str, method: str, params: Mapping[str, object]) -> dict[str, Any]:
    """The result, or one of FAILURES."""
    address = urlsplit(url)
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    # Importing http.client would take a third of the agent's start. In HTTP/1.0 the answer ends with the connection.
    lines = [
        f"POST {address.path} HTTP/1.0",
        f"Host: {address.netloc}",
        f"Authorization: Bearer {os.environ['TEAMRUN_AGENT_TOKEN']}",
        "Content-Type: application/json",
        "Accept: application/json, text/event-stream",
        f"Content-Length: {len(body)}",
    ]
    with socket.create_connection((address.hostname, address.port or 80), PATIENCE_SECONDS) as connection:
        connection.sendall("\r\n".join([*lines, "", body]).encode())
        with connection.makefile("rb") as answer:
            return dict(json.loads(answer.read().partition(b"\r\n\r\n")[2])["result"])


def call_tool(url: str, tool: str, arguments: Mapping[str, object]) -> tuple[bool, str]:
    """Whether it succeeded, and what it said. A call that is cut is sent again, as a model would."""
    problem = ""
    for _ in range(TRIES):
        try:
            result = request(url, "tools/call", {"name": tool, "arguments": arguments})
            return not result.get("isError"), result["content"][0]["text"]
        except FAILURES as error:
            problem = repr(error)
    return False, problem
