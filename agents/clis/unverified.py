"""CLIs described from what their makers publish. None has been run: most need an account even to start."""

import sys

from teamrun.agents.acp.provider import Acp
from teamrun.agents.bridge.provider import Bridged, long_options
from teamrun.agents.oneshot.provider import OneShot
from teamrun.agents.provider import LaunchRequest


def _amp_arguments(request: LaunchRequest) -> list[str]:
    """Amp picks its own model, and calls the choice a mode."""
    return [*long_options(mode=request.model), "--execute"]


def _acp(name: str, title: str, install: str, *command: str) -> Acp:
    return Acp(name=name, title=title, install=install, command=command, tools=None)


UNVERIFIED: tuple[Bridged, ...] = (
    OneShot(
        name="amp",
        title="Amp",
        command=("amp", "threads", "continue", "{conversation}"),
        install="npm install -g @ampcode/cli",
        new_conversation=("amp", "threads", "new"),
        arguments=_amp_arguments,
    ),
    Acp(
        name="cursor",
        title="Cursor",
        command=("cursor-agent", "acp"),
        install="the installer at https://cursor.com/cli",
        tools="reply",  # it is reported to ignore the MCP servers of a session
    ),
    _acp(
        "antigravity",
        "Antigravity",
        "agy_acp_server.par, from antigravity-acp in the ACP registry",
        *("agy_acp_server.par", *(["--uid="] if sys.platform == "linux" else [])),
    ),
    Acp(
        name="goose",
        title="Goose",
        command=("goose", "acp"),
        install="the installer at https://block.github.io/goose",
        tools=None,
        variables=lambda _: {"GOOSE_MODE": "approve"},  # by itself it never asks
    ),
    _acp("cline", "Cline", "npm install -g cline", "cline", "--acp"),
    _acp("kilo", "Kilo", "npm install -g @kilocode/cli", "kilo", "acp"),
    _acp("omp", "oh-my-pi", "the installer at https://github.com/can1357/oh-my-pi", "omp", "acp"),
    _acp("devin", "Devin", "the installer at https://docs.devin.ai/cli", "devin", "acp"),
    _acp("auggie", "Auggie", "npm install -g @augmentcode/auggie", "auggie", "--acp"),
)
