"""What an agent's console adds to the sandbox's policy."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from teamrun.agents import programs, server_relay
from teamrun.agents.footprint import Footprint
from teamrun.agents.provider import LaunchRequest
from teamrun.agents.registry import providers
from teamrun.domain.sandbox import Additions
from teamrun.domain.settings import McpServer, Settings
from teamrun.domain.templating import VARIABLE
from teamrun.host.control import own_module
from teamrun.host.messages import OutsideServer


def _names(paths: Iterable[Path | str]) -> list[str]:
    return list(dict.fromkeys(map(str, paths)))


def logins(settings: Settings, shell: Mapping[str, str], repository: Path) -> list[str]:
    """Where every CLI keeps its login, under each of the user's accounts too."""
    known = providers(settings)
    uses = [(name, shell) for name in known]
    for account in settings.accounts.values():
        own = {name: VARIABLE.sub(lambda found: shell.get(found[1], ""), value) for name, value in account.env.items()}
        uses.append((account.provider, {**shell, **own}))
    found = (path for name, env in uses for path in known[name].footprint(env, repository).logins(env))
    return _names(path for path in found if not programs.home(shell).is_relative_to(path))


def additions(request: LaunchRequest, own: Footprint, others: Iterable[str]) -> Additions:
    """Makes what is missing in the CLI's folders. `others` are hidden, less the CLI's own."""
    env = request.env
    for folder in own.folders:
        folder.create(env)

    def named(kind: str) -> Iterator[Path]:
        return (folder.path(env) / name for folder in own.folders for name in getattr(folder, kind))

    readable = [*own.logins(env), *own.readable, *(programs.home(env) / name for name in own.borrows)]
    kept = {os.path.realpath(path) for path in readable}
    addresses = [urlsplit(url) for url in (request.mcp_url, *(each.url for each in request.servers.values())) if url]
    guarded = [path for folder in own.folders for path in folder.unwritable(env)]
    here = own.in_workspace(request.workspace)
    return Additions(
        writable=_names([request.scratch, *named("writable"), *here.writable]),
        unwritable=_names([*guarded, *here.unwritable]),
        links={str(path): str(path.readlink()) for path in guarded if path.is_symlink()},
        forbidden=_names(path for path in named("forbidden") if not path.exists()),
        private=_names(named("private")) if sys.platform == "linux" else [],
        readable=_names([*request.readable, *readable, *here.readable]),
        unreadable=_names(
            [*(path for path in others if os.path.realpath(path) not in kept), *own.unreadable, *here.unreadable]
        ),
        hosts=[*own.service_hosts(env), *(address.netloc.rpartition("@")[2] for address in addresses)],
        serves=True,
    )


def relayed(request: LaunchRequest) -> tuple[dict[str, McpServer], list[OutsideServer]]:
    """The servers of the user's teamrun settings as the CLI gets them, and the commands that the host runs for it.

    These run unconfined, so they look for no program or package in the workspace.
    """
    inside, outside, workspace = dict(request.servers), [], request.workspace
    env = programs.outside(workspace, request.env)
    for number, (name, server) in enumerate(request.servers.items()):
        if server.command:
            socket, argv = str(request.scratch / f"server-{number}"), [server.command, *server.args]
            cwd = str(workspace if server.is_teamruns else programs.home(env))
            outside.append(OutsideServer(socket=socket, argv=argv, cwd=cwd, env={**env, "PWD": cwd}))
            python, *arguments = own_module(server_relay.__name__)
            inside[name] = McpServer(command=python, args=[*arguments, socket])
    return inside, outside
