"""The ignored files that steps made, which no snapshot holds."""

import filecmp
import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git.dependencies import is_dependency, is_in_dependencies
from teamrun.activities.git.disk import facts_of, signature
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import Capture, recall
from teamrun.activities.git.text import is_within, readable, some_of
from teamrun.domain.snapshot import Snapshot

MOST_BYTES = 50_000_000
MOST_FILES = 10_000
MOST_NAMED = 5
_READ_BY_NO_CHECK = re.compile(r"(^|/)(\.(git|teamrun|claude|idea|vscode)(/|$)|\.coverage$)|\.(log|swp)$")


@dataclass(frozen=True)
class IgnoredWork:
    paths: list[str]
    obstacle: str | None = None
    """Why git cannot save it."""


def ignored_work(checkout: Repository, now: Capture, brought: Mapping[str, Sequence[int]]) -> IgnoredWork:
    """Not dependencies, caches, or what is still as it was `brought`."""
    tops = [path for path in now.details.ignored if not is_in_dependencies(checkout.root, path)]
    paths, size = [], 0
    for path, facts in (found for top in tops for found in _files(checkout.root, top)):
        if tuple(brought.get(path, ())) == signature(facts) or _is_copy(checkout, path):
            continue
        paths.append(path)
        size += facts.st_size
        if ".git" in Path(path).parts or size > MOST_BYTES or len(paths) > MOST_FILES:
            places = some_of(top for top in tops if any(is_within(each, {top}) for each in paths))
            return IgnoredWork(paths, f"it holds ignored files that are too large to save, or a repository ({places})")
    return IgnoredWork(paths)


@explained
def changed_ignored_files(checked: Snapshot, since: float, check_began: float) -> list[str]:
    """Some of those that have changed `since`, but for dependencies, caches and what the check itself wrote.

    A folder with too many files to look at is taken to have changed.
    """
    checkout, changed, room = locate(checked.root), list[str](), MOST_FILES
    for top in recall(checkout, checked).details.ignored:
        if _READ_BY_NO_CHECK.search(top) or is_in_dependencies(checkout.root, top):
            continue
        try:
            for path, facts in _files(checkout.root, top):
                if (room := room - 1) < 0:
                    return [*changed, readable(top)][:MOST_NAMED]
                is_the_checks = check_began <= facts.st_mtime <= checked.taken_at
                if facts.st_ctime >= since and not (is_the_checks or _READ_BY_NO_CHECK.search(path)):
                    changed.append(readable(path))
        except OSError:  # what cannot be read cannot be vouched for
            changed.append(readable(top))
    return changed[:MOST_NAMED]


def _files(root: Path, path: str) -> Iterator[tuple[str, os.stat_result]]:
    if facts := facts_of(root / path):
        if stat.S_ISDIR(facts.st_mode):
            for child in (root / path).iterdir():
                yield from () if is_dependency(child) else _files(root, f"{path}/{child.name}")
        elif stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode):
            yield path, facts


def _is_copy(checkout: Repository, path: str) -> bool:
    """The user's checkout has the same, so nothing is lost."""
    with suppress(OSError):
        copy, original = checkout.root / path, (checkout.origin or checkout.main_checkout) / path
        return not original.resolve().is_relative_to(checkout.root) and filecmp.cmp(copy, original, shallow=False)
    return False
