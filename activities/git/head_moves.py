"""Who moved HEAD, and how, as its reflog tells."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from teamrun.activities.git.details import Position
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import readable

_BY_STEP = "teamrun: read-only step"
READ_ONLY_MARK = {"GIT_REFLOG_ACTION": _BY_STEP}
"""In a read-only step's environment. Git then names the step in the reflog, and changes nothing else."""
RESTORE = "teamrun: restore"
MERGE = "teamrun: merge"

_MOST_ENTRIES = 1000
_ENTRY = re.compile(r"^(\w+) HEAD@\{(\d+)\} (.*)$", re.MULTILINE)
_OTHER_SIDE = re.compile(r"merge (\S+): |rebase[^:]* \(start\): checkout (\S+)$")
_REBASE_GOES_ON = re.compile(r"(pull|rebase)[^:]* \((?!start\))\w+\): ")


@dataclass(frozen=True)
class Move:
    old: str | None
    new: str | None
    reason: str
    is_from_remote: bool = False
    """It merges a remote's branch, or rebases onto one, as a pull does."""

    @property
    def may_be_taken_back(self) -> bool:
        """A read-only step or a restore made it, and so no person did."""
        return self.reason.startswith((_BY_STEP, RESTORE))

    @property
    def brings_work_in(self) -> bool:
        """Git changed the files to work that was done elsewhere."""
        return self.is_from_remote or self.reason.startswith(("checkout:", "pull", MERGE))


def moves_between(owner: Repository, old: Position, new: Position, since: float, until: float) -> list[Move]:
    """From first to last. Without a reflog, there is one move for no known reason."""
    if (old.head, old.branch) == (new.head, new.branch):
        return []
    return _moves(owner, (old.head, new.head), since, until) or [
        Move(old.head, new.head, "" if old.branch == new.branch else "checkout:")
    ]


@lru_cache(maxsize=4096)  # every brief asks again about each earlier step
def _moves(owner: Repository, heads: tuple[str | None, str | None], since: float, until: float) -> list[Move]:
    old, new = heads
    options = ("--walk-reflogs", f"--max-count={_MOST_ENTRIES}", "--date=unix", "--no-show-signature")
    log = readable(owner.attempt("log", *options, "--format=%H %gd %gs", "HEAD", "--").output)
    entries = [(commit, int(time), reason) for commit, time, reason in _ENTRY.findall(log)]
    moves: list[Move] = []
    parents = [*(commit for commit, _, _ in entries[1:]), None]
    # The log is newest first, and its times are whole seconds: only the commits tell where a second divides.
    for (commit, time, reason), earlier in zip(entries, parents, strict=False):
        if not moves and (commit != new or time > until > 0):
            continue
        if time < int(since) or (moves and commit == old and (time == int(since) or not since)):
            break
        moves.insert(0, Move(earlier, commit, reason))
    return _whole(owner, moves) if moves and moves[0].old == old else []


def _whole(owner: Repository, entries: list[Move]) -> list[Move]:
    """A rebase is one move, since the commits that it makes again bring nothing in."""
    moves: list[Move] = []
    for entry in entries:
        if moves and _REBASE_GOES_ON.match(entry.reason):
            moves[-1] = replace(moves[-1], new=entry.new)
        else:
            moves.append(replace(entry, is_from_remote=_names_a_remote(owner, entry.reason)))
    return moves


def _names_a_remote(owner: Repository, reason: str) -> bool:
    """A local branch may hold a step's own work, as that of a kept worktree does."""
    if not (found := _OTHER_SIDE.match(reason)):
        return False
    name = found[1] or found[2]
    if name.startswith(("refs/remotes/", "FETCH_HEAD", "@{u")):
        return True
    return bool(owner.resolve(f"refs/remotes/{name}") or owner.resolve(f"refs/remotes/{name}/HEAD"))
