"""The one policy, from facts about the machine and what the user has allowed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TypeVar

from teamrun.domain.sandbox.policy import Additions, Grants, Policy

_LOOPBACK = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\]):(\d{1,5})")
# Git runs what these name, or they belong to teamrun, to other checkouts or to the user alone.
_KEPT_IN_GIT = ("config", "config.worktree", "packed-refs", "objects/info")
_KEPT_FOLDERS_IN_GIT = ("hooks", "info", "modules", "worktrees", "teamrun", "refs/teamrun")
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Checkout:
    root: str
    own_git: str
    """Holds its HEAD and index."""
    common_git: str
    """Holds the objects and refs of every worktree."""
    branches: str | None = None
    """In a linked worktree: the folder of refs that holds its branch, such as `refs/heads/teamrun`."""
    annex: str | None = None
    """Build folders that lie beside a worktree."""
    others: Sequence[str] = ()
    """The user's checkouts, if this is none of them."""
    is_copy: bool = False
    """It was made for one step, and is thrown away."""


@dataclass(frozen=True)
class Facts:
    """Paths are whole and hold no link."""

    checkout: Checkout
    teamrun_home: str
    programs: Sequence[str]
    """teamrun's own, which run unconfined."""
    caches: Sequence[str]
    """The project's package caches."""
    credentials: Sequence[str]
    substitutes: dict[str, str] = field(default_factory=dict)
    """For settings of git and of package managers, a copy without the logins that a sandbox must not have."""
    git_settings: Sequence[str] = ()
    """Files and folders of the user's that git obeys, wherever they lie."""
    hosts: Sequence[str] = ()
    """Package indexes, the hosts of their files, and the repository's remotes."""
    variables: dict[str, str] = field(default_factory=dict)
    """These lead package managers to the caches, and to their logins."""
    can_layer: bool = True


def _within(path: str, folders: Iterable[str]) -> bool:
    return any(PurePosixPath(path).is_relative_to(folder) for folder in folders)


def _once(*groups: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(item for group in groups for item in group))


def _git_rules(checkout: Checkout) -> Policy:
    """What a commit on the checkout's own branch needs, and as little else as git's layout allows."""
    own, common = checkout.own_git, checkout.common_git
    if own == common:  # git makes its lock files in this very folder
        return Policy(
            writable=[common],
            unwritable=[f"{common}/{name}" for name in _KEPT_IN_GIT],
            reserved=[f"{common}/{name}" for name in _KEPT_FOLDERS_IN_GIT],
            forbidden=[f"{common}/commondir"],
        )
    refs = [checkout.branches, f"logs/{checkout.branches}"] if checkout.branches else []
    return Policy(
        writable=[own, *(f"{common}/{name}" for name in ("objects", "lfs", *refs))],
        unwritable=[
            f"{checkout.root}/.git",
            f"{common}/objects/info",
            *(f"{own}/{name}" for name in ("commondir", "gitdir", "config.worktree", "teamrun-origin", "modules")),
        ],
        # Packing refs removes their folder once it is empty, and with it its mount. Git passes over this name.
        reserved=[f"{common}/{name}/keep.lock" for name in refs[:1] if name.startswith("refs/")],
    )


def _workspace_rules(facts: Facts, *, read_only: bool) -> Policy:
    checkout = facts.checkout
    files = _once([checkout.root], filter(None, [checkout.annex]))
    if read_only:
        gits = _once([checkout.common_git, checkout.own_git])
        if facts.can_layer:
            return Policy(layered=files, readable=gits, unwritable=[*gits, f"{checkout.root}/.git"])
        if checkout.is_copy:
            return Policy(writable=files, readable=gits, unwritable=[*gits, f"{checkout.root}/.git"])
        return Policy(readable=[*files, *gits], unwritable=[*files, *gits])
    git = _git_rules(checkout)
    return Policy(
        writable=[*files, *git.writable],
        unwritable=git.unwritable,
        reserved=[f"{checkout.root}/.teamrun", *git.reserved],
        forbidden=git.forbidden,
        readable=[checkout.common_git],
    )


def make_policy(facts: Facts, grants: Grants, additions: Additions, *, read_only: bool) -> Policy:
    """A granted folder opens the credentials that it names, but not those that merely lie somewhere inside it."""
    workspace, checkout = _workspace_rules(facts, read_only=read_only), facts.checkout
    own = [*additions.writable, *additions.readable, *grants.folders, *grants.sockets]
    hosts = _once(facts.hosts, additions.hosts, grants.hosts)
    local = {host: int(found[1]) for host in hosts if (found := _LOOPBACK.fullmatch(host))}
    # No grant opens teamrun's home, nor a read-only step's files.
    closed = [facts.teamrun_home, *([checkout.root] if read_only else [])]
    # Settings can name a program, so allowing them only shows them whole.
    granted = [folder for folder in grants.folders if not _within(folder, [*closed, *facts.substitutes])]
    writable = _once(workspace.writable, facts.caches, additions.writable, granted)
    programs = [path for path in facts.programs if not _within(path, workspace.layered)]
    # Python's prefix may be /usr or ~/.local, and would close a workspace or a cache that lies in it.
    needed = [*workspace.writable, *workspace.layered, *facts.caches, *additions.writable]
    programs = [path for path in programs if not any(_within(each, [path]) for each in needed)]
    others = [other for other in checkout.others if other not in granted]
    return Policy(
        writable=writable,
        unwritable=_once(workspace.unwritable, programs, facts.git_settings, additions.unwritable),
        reserved=workspace.reserved,
        forbidden=[*workspace.forbidden, *additions.forbidden],
        links=additions.links,
        private=additions.private,
        unreadable=_once(
            [facts.teamrun_home],
            others,
            (path for path in (*facts.credentials, *additions.unreadable) if path not in own),
        ),
        substitutes={path: copy for path, copy in facts.substitutes.items() if path not in own},
        readable=_once(workspace.readable, programs, additions.readable),
        layered=workspace.layered,
        hosts=[host for host in hosts if host not in local],
        ports=_once(local.values(), additions.ports, grants.ports),
        sockets=grants.sockets,
        variables=facts.variables | additions.variables,
        serves=additions.serves,
    )
