"""Starting teamrun at login: a systemd user unit on Linux, a launch agent on macOS."""

import hashlib
import os
import plistlib
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click

from teamrun.cli.client import shell_environment
from teamrun.cli.output import emit, json_option, say
from teamrun.host import control
from teamrun.store.files import write_atomically
from teamrun.store.home import Home

MANAGER_SECONDS = 30
_KEPT = {"PATH", "SHELL", "LANG", "TEAMRUN_PORT", "TEAMRUN_TEMPORAL_BINARY"}
_SERVE = [*control.own_module("teamrun"), "serve"]
_manager_option = click.option(
    "--manager",
    type=click.Choice(["systemd", "launchd"]),
    default="launchd" if sys.platform == "darwin" else "systemd",
    show_default=True,
)


@dataclass(frozen=True)
class _Entry:
    path: Path
    content: bytes
    enabling: list[list[str]]
    disabling: list[list[str]]


def _quoted(text: str) -> str:
    """The text quoted for systemd, which reads C escapes, and takes % for a specifier."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped.replace("%", "%%")}"'


def _systemd(name: str, env: dict[str, str]) -> _Entry:
    lines = [
        *("[Unit]", "Description=teamrun", "", "[Service]"),
        f"ExecStart=:{' '.join(map(_quoted, _SERVE))}",  # the colon keeps a $ as it is
        *(f"Environment={_quoted(f'{key}={value}')}" for key, value in env.items()),
        "KillMode=mixed",  # only `serve` is asked to stop, and it stops the rest in order
        "OOMPolicy=continue",  # one build that runs out of memory must not end every agent
        *("Restart=on-failure", "RestartSec=5", "", "[Install]", "WantedBy=default.target", ""),
    ]
    folder, unit = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"), f"{name}.service"
    systemctl = ["systemctl", "--user"]
    return _Entry(
        folder / "systemd" / "user" / unit,
        "\n".join(lines).encode(),
        [[*systemctl, "daemon-reload"], [*systemctl, "enable", unit]],
        [[*systemctl, "disable", unit]],
    )


def _launchd(name: str, env: dict[str, str]) -> _Entry:
    """The entry for launchd, which loads whatever is in its folder at login."""
    agent = {
        "Label": name,
        "ProgramArguments": _SERVE,
        "EnvironmentVariables": env,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ProcessType": "Interactive",  # else launchd throttles the agents' builds
    }
    return _Entry(Path.home() / "Library" / "LaunchAgents" / f"{name}.plist", plistlib.dumps(agent), [], [])


def _entry(manager: str) -> _Entry:
    root = str(Home.from_environment().root)
    name = f"teamrun-{hashlib.sha256(root.encode()).hexdigest()[:8]}" if os.environ.get("TEAMRUN_HOME") else "teamrun"
    env = {key: value for key, value in shell_environment().items() if key in _KEPT or key.startswith("TEMPORAL_")}
    return (_systemd if manager == "systemd" else _launchd)(name, env | {"TEAMRUN_HOME": root})


def _tell_manager(commands: list[list[str]]) -> str | None:
    for number, command in enumerate(commands):
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=MANAGER_SECONDS, check=False)
            cause = (done.stderr.strip() or "it failed") if done.returncode else None
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = str(error)
        if cause:
            left = " && ".join(map(shlex.join, commands[number:]))
            return f"{command[0]} could not be told ({cause}). In a login session, run: {left}"
    return None


def _report(entry: _Entry, done: str, problem: str | None, *, as_json: bool) -> None:
    emit({"path": str(entry.path), "problem": problem}, as_json, lambda: say(done))
    if problem:
        say(problem, "red", err=True)
        click.get_current_context().exit(1)


@click.group()
def autostart() -> None:
    """Have teamrun start at login, so that runs go on after a reboot."""


@autostart.command()
@_manager_option
@json_option
def install(manager: str, *, as_json: bool) -> None:
    """Start this home at each login, with this shell's PATH and TEMPORAL_* variables."""
    entry = _entry(manager)
    write_atomically(entry.path, entry.content)
    problem = _tell_manager(entry.enabling)
    done = f"Wrote {entry.path}." if problem else f"Wrote {entry.path}. teamrun starts at your next login."
    _report(entry, done, problem, as_json=as_json)


@autostart.command()
@_manager_option
@json_option
def remove(manager: str, *, as_json: bool) -> None:
    """No longer start at login. A teamrun that is running goes on."""
    entry = _entry(manager)
    problem = _tell_manager(entry.disabling) if entry.path.exists() else None
    entry.path.unlink(missing_ok=True)
    _report(entry, f"{entry.path} is removed.", problem, as_json=as_json)
