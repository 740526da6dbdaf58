"""`python -m teamrun.agents.docs_table` prints the table of providers that the docs hold."""

import sys

from teamrun.agents.acp.provider import Acp
from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.clis.unverified import UNVERIFIED
from teamrun.agents.provider import Provider
from teamrun.agents.registry import VERIFIED

_HEADERS = ("Provider", "CLI", "Driven through", "Team tools", "Efforts", "Compacts", "Tested")
_TOOLS = {"mcp": "MCP", "reply": "In its reply", "command": "`teamrun tool`", None: "MCP if offered, else in its reply"}


def _row(provider: Provider) -> tuple[str, ...]:
    can = provider.capabilities({"PATH": ""})
    driver, tools, tested = "Its own interface", "MCP", "Yes"
    if isinstance(provider, Bridged):
        driver = "ACP" if isinstance(provider, Acp) else "One command a turn"
        tools, tested = _TOOLS[provider.tools], provider.tested or "**Unverified**"
    compacts = "Yes" if can.compacts else "No"
    return f"`{provider.name}`", can.title, driver, tools, ", ".join(can.efforts) or "None", compacts, tested


def markdown() -> str:
    rows = [_HEADERS, ("---",) * len(_HEADERS), *map(_row, (*VERIFIED, *UNVERIFIED))]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    sys.stdout.write(markdown())
