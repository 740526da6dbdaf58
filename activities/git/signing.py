"""Signs the commits that agents made without the user's key. Trees, authors, dates and messages stay."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git.committer import make_commit
from teamrun.activities.git.ref_moves import move_as_teamrun
from teamrun.activities.git.repository import Repository, explained, locate


@dataclass(frozen=True)
class Signed:
    count: int = 0
    left: int = 0
    """Unsigned commits of the run's that stay, as someone else's commit, a branch or a tag builds on them."""


@dataclass(frozen=True)
class _Commit:
    headers: bytes
    message: bytes

    def values(self, name: bytes) -> list[str]:
        return [os.fsdecode(value) for value in re.findall(rb"^%b (.*)$" % name, self.headers, re.MULTILINE)]

    @property
    def is_signed(self) -> bool:
        return bool(self.values(rb"gpgsig(?:-sha256)?"))


@explained
def sign_commits(
    root: Path,
    branch: str | None,
    start: str | None,
    env: Mapping[str, str],
    only: Collection[tuple[str | None, str]] | None = None,
) -> Signed:
    """Those on `branch`, or else HEAD, since `start` that no other branch, tag or remote has. Repeated, it finds none.

    On a branch of the user's, `only` holds where HEAD stood before and after each step, and no other commit changes.
    """
    repository, ref = locate(root), f"refs/heads/{branch}" if branch else "HEAD"
    if not (repository.signing(env) and (tip := repository.resolve(ref))):
        return Signed()
    with repository.exclusively(repository.root):
        listing = ("rev-list", "--reverse", "--topo-order", tip, "--not", *filter(None, [start]), "--remotes")
        commits = {name: _read(repository, name) for name in repository.line(*listing, "--").split()}
        others = ("--exclude=teamrun/*", f"--exclude={branch or 'teamrun/*'}", "--branches", "--tags", "--")
        free = set(repository.line(*listing, *others).split())
        ours = free if only is None else _made_within(repository, only)
        unsigned = {name for name in commits if name in ours and not commits[name].is_signed}
        changing = set(unsigned)
        for name, commit in commits.items():
            changing |= {name} if changing.intersection(commit.values(b"parent")) else set()
        if not unsigned or (only is not None and not changing <= unsigned & free):
            return Signed(left=len(unsigned))
        repository.refuse_if_busy()
        signed: dict[str, str] = {}
        for name in filter(changing.__contains__, commits):
            signed[name] = _sign(repository, commits[name], signed, env)
        move_as_teamrun(repository, "teamrun: sign", ref, signed[tip], tip)
        return Signed(count=len(unsigned))


def _made_within(repository: Repository, moves: Collection[tuple[str | None, str]]) -> set[str]:
    ranges = (f"{old}..{new}" if old else new for old, new in moves if old != new)
    return {name for each in ranges for name in repository.line("rev-list", each, "--").split()}


def _read(repository: Repository, name: str) -> _Commit:
    return _Commit(*repository.run("cat-file", "commit", name).partition(b"\n\n")[::2])


def _sign(repository: Repository, commit: _Commit, signed: Mapping[str, str], env: Mapping[str, str]) -> str:
    author = re.fullmatch(r"(.+) <(.*)> (\d+ [+-]\d{4})", "".join(commit.values(b"author")[:1]))
    kept = (
        {"GIT_AUTHOR_NAME": author[1], "GIT_AUTHOR_EMAIL": author[2], "GIT_AUTHOR_DATE": f"@{author[3]}"}
        if author
        else {}
    )
    parents = [signed.get(parent, parent) for parent in commit.values(b"parent")]
    return make_commit(repository, commit.values(b"tree")[0], parents, commit.message, {**env, **kept})
