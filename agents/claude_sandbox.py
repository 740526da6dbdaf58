"""Claude Code's sandbox for shell commands: whether it works here, its settings, and what builds need inside it."""

import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from teamrun.agents import bubblewrap, placeholders, programs, sandbox_access
from teamrun.agents.provider import LaunchRequest

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1):(\d{1,5})")
_PRIVATE_ADDRESS = re.compile(r"(10|172|192)(\.\d+){3}(:\d+)?")

# On Linux each command has a network of its own, whose one way out is a proxy that enforces the allowed hosts.
# Programs skip a proxy for loopback, so an allowed local port is brought in under the same number.
_FORWARD = """\
teamrun_forward() (
  login=${http_proxy#http://}
  socat "TCP-LISTEN:$2,bind=127.0.0.1,reuseaddr,fork" \\
    "PROXY:127.0.0.1:$1:$2,proxyport=${http_proxy##*:},proxyauth=${login%@*}" </dev/null >/dev/null 2>&1 &
  until grep -q ":$3 00000000:0000 0A" /proc/net/tcp || ! kill -0 $! 2>/dev/null; do sleep 0.005; done
)"""


def why_unavailable(env: Mapping[str, str]) -> str | None:
    """Why the sandbox cannot run here, with the fix."""
    if sys.platform == "darwin":
        return None
    bwrap = programs.find_program("bwrap", env)
    if not bwrap or not programs.is_on_path("socat", env):
        return "bubblewrap or socat is missing. Install both (on Debian and Ubuntu: sudo apt install bubblewrap socat)"
    if not bubblewrap.makes_namespaces(bwrap):
        return "bubblewrap may not make namespaces. Allow it unprivileged user namespaces, then run: teamrun restart"
    return None


def settings(request: LaunchRequest) -> dict[str, Any]:
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": True,
        "filesystem": {
            "allowWrite": [str(folder) for folder in sandbox_access.writable_folders(request)],
            "denyWrite": [str(folder) for folder in sandbox_access.protected_folders(request)],
            "denyRead": [str(request.private)],
        },
        "network": {
            "strictAllowlist": True,  # or another host would bring up a prompt, which no hook can answer
            "allowLocalBinding": True,
            "allowedDomains": [*sandbox_access.PUBLIC_HOSTS, *sandbox_access.user_hosts(request)],
        },
    }


def variables(request: LaunchRequest) -> dict[str, str]:
    if sys.platform == "darwin":
        return {}
    return _hide_placeholders_from_git(request) | _open_local_hosts(request)


def _hide_placeholders_from_git(request: LaunchRequest) -> dict[str, str]:
    """`git add -A` fails on a placeholder. Git takes one excludes file, so ours starts with the user's own."""
    patterns = b""
    with suppress(OSError):
        patterns = _users_excludes(request).read_bytes()
    excludes = request.scratch / "git-excludes"
    ours = "".join(f"/{name}\n" for name in placeholders.names_to_ignore(request.workspace))
    excludes.write_bytes(patterns + b"\n" + ours.encode())
    count = int(request.env.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(count + 1),
        f"GIT_CONFIG_KEY_{count}": "core.excludesFile",
        f"GIT_CONFIG_VALUE_{count}": str(excludes),
    }


def _users_excludes(request: LaunchRequest) -> Path:
    default = Path(request.env.get("XDG_CONFIG_HOME") or programs.home(request.env) / ".config", "git", "ignore")
    query = ["git", "config", "--type=path", f"--default={default}", "core.excludesFile"]
    answer = subprocess.run(query, cwd=request.workspace, env=request.env, capture_output=True, text=True, check=False)
    return request.workspace / answer.stdout.removesuffix("\n")


def _open_local_hosts(request: LaunchRequest) -> dict[str, str]:
    hosts = sandbox_access.user_hosts(request)
    ports = {int(match[2]): match[1] for host in hosts if (match := _LOOPBACK.fullmatch(host))}
    lines = [f"teamrun_forward {host} {port} {port:04X}" for port, host in ports.items()]
    if any(_PRIVATE_ADDRESS.fullmatch(host) for host in hosts):
        lines.append("export no_proxy=localhost,127.0.0.1,::1 NO_PROXY=localhost,127.0.0.1,::1")
    if not lines:
        return {}
    lines = [_FORWARD, 'if [ -n "${SANDBOX_RUNTIME-}" ]; then', *lines, "fi"]
    if own := request.env.get("CLAUDE_ENV_FILE"):
        lines.append(f". {shlex.quote(own)}")
    script = request.scratch / "before-each-command.sh"
    script.write_text("\n".join(lines) + "\n")
    return {"CLAUDE_ENV_FILE": str(script)}
