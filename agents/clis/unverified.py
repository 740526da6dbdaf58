"""CLIs described from what their makers publish. None has been run: most need an account even to start."""

import sys
from collections.abc import Iterable

from teamrun.agents.acp.provider import Acp
from teamrun.agents.bridge.provider import Bridged, long_options
from teamrun.agents.clis.gemini import GEMINI
from teamrun.agents.footprint import MODEL_SERVICES, Folder, Footprint
from teamrun.agents.oneshot.provider import OneShot
from teamrun.agents.provider import LaunchRequest


def _amp_arguments(request: LaunchRequest) -> list[str]:
    """Amp picks its own model, and calls the choice a mode."""
    return [*long_options(mode=request.model), "--execute"]


def _needs(*folders: str, settings: str = "", hosts: Iterable[str], variables: Iterable[str]) -> Footprint:
    """Which of their files run code is not known, so whatever is there under a usual name for settings is guarded."""
    usual = ("*settings*", "*config*", "*mcp*", "hook*", "plugin*", "extension*", "skill*", "*/*settings*", "*/*mcp*")
    own = [Folder(default=folder, guarded=usual) for folder in folders]
    own += [Folder(default=settings, writable=(), settings=("*.*",))] if settings else []
    return Footprint(folders=tuple(own), hosts=tuple(hosts), variables=tuple(variables))


def _any_model(*folders: str, settings: str = "", hosts: Iterable[str] = (), variable: str) -> Footprint:
    hosts, variables = (*hosts, *MODEL_SERVICES.values()), (variable, *MODEL_SERVICES)
    return _needs(*folders, settings=settings, hosts=hosts, variables=variables)


def _acp(name: str, title: str, install: str, *command: str, needs: Footprint) -> Acp:
    return Acp(name=name, title=title, install=install, command=command, tools=None, needs=needs)


UNVERIFIED: tuple[Bridged, ...] = (
    OneShot(
        name="amp",
        title="Amp",
        command=("amp", "threads", "continue", "{conversation}"),
        install="npm install -g @ampcode/cli",
        new_conversation=("amp", "threads", "new"),
        arguments=_amp_arguments,
        needs=_needs(".local/share/amp", settings=".config/amp", hosts=["ampcode.com"], variables=["AMP_*"]),
    ),
    Acp(
        name="cursor",
        title="Cursor",
        command=("cursor-agent", "acp"),
        install="the installer at https://cursor.com/cli",
        tools="reply",  # it is reported to ignore the MCP servers of a session
        needs=_needs(".cursor", settings=".config/cursor", hosts=["*.cursor.sh"], variables=["CURSOR_*"]),
    ),
    _acp(
        "antigravity",
        "Antigravity",
        "agy_acp_server.par, from antigravity-acp in the ACP registry",
        *("agy_acp_server.par", *(["--uid="] if sys.platform == "linux" else [])),
        needs=GEMINI.needs,
    ),
    Acp(
        name="goose",
        title="Goose",
        command=("goose", "acp"),
        install="the installer at https://block.github.io/goose",
        tools=None,
        variables=lambda _: {"GOOSE_MODE": "approve"},  # by itself it never asks
        needs=_any_model(".local/share/goose", ".local/state/goose", settings=".config/goose", variable="GOOSE_*"),
    ),
    _acp(
        "cline",
        "Cline",
        "npm install -g cline",
        "cline",
        "--acp",
        needs=_any_model(".cline", hosts=["api.cline.bot"], variable="CLINE_*"),
    ),
    _acp(
        "kilo",
        "Kilo",
        "npm install -g @kilocode/cli",
        "kilo",
        "acp",
        needs=_any_model(
            ".local/share/kilo", ".local/state/kilo", settings=".config/kilo", hosts=["api.kilo.ai"], variable="KILO_*"
        ),
    ),
    _acp(
        "omp",
        "oh-my-pi",
        "the installer at https://github.com/can1357/oh-my-pi",
        "omp",
        "acp",
        needs=_any_model(".omp", variable="OMP_*"),
    ),
    _acp(
        "devin",
        "Devin",
        "the installer at https://docs.devin.ai/cli",
        "devin",
        "acp",
        needs=_needs(".local/share/devin", settings=".config/devin", hosts=["*.devin.ai"], variables=["DEVIN_*"]),
    ),
    _acp(
        "auggie",
        "Auggie",
        "npm install -g @augmentcode/auggie",
        "auggie",
        "--acp",
        needs=_needs(".augment", hosts=["*.augmentcode.com"], variables=["AUGMENT_*"]),
    ),
)
