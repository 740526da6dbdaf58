"""Copies ignored files from a checkout into a worktree, so that none of them leads back."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from teamrun.activities.git.disk import facts_of
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import WORKTREES, Repository, locate
from teamrun.activities.git.text import is_within, join_records, readable, some_of, split_records
from teamrun.store.text import decode, read_bytes

_INCLUDE_FILE = ".worktreeinclude"
_ENV_FILE = re.compile(r"(\.env|(^|/)\.env\.[^/]+)$(?<!example)(?<!sample)(?<!template)")
_LONGEST_TEXT = 1_000_000
# Not the tail of a longer path or of a URL, unless it follows an option such as -I, or a scheme such as file://.
_PATH_START = r"(?:(?<![\w./~-])|(?<=-[A-Za-z])|(?<=://)|(?<=:///))"
_PATH_END = r"(?![\w.+@~-])"


def relocated(text: str, checkouts: Iterable[Path], worktree: Path) -> str:
    """`text` with each path into one of `checkouts` turned to the same place in `worktree`."""
    tops = sorted(map(str, {*checkouts, worktree}), key=len, reverse=True)
    return re.sub(f"{_PATH_START}(?:{'|'.join(map(re.escape, tops))}){_PATH_END}", lambda _: str(worktree), text)


def ignored_among(repository: Repository, paths: Collection[str]) -> set[str]:
    if not paths:
        return set()
    outcome = repository.attempt("check-ignore", "-z", "--stdin", feed=join_records(f"./{path}" for path in paths))
    if outcome.status > 1:
        raise repository.failure("check-ignore", outcome.complaint)
    return {path.removeprefix("./") for path in split_records(outcome.output)}


@dataclass
class Bringer:
    origin: Repository
    worktree: Path
    brought: list[str] = field(default_factory=list)
    _seen: set[str] = field(default_factory=set)

    def bring(self, path: str) -> None:
        """A file, a link or a whole folder. What the worktree has already stays."""
        original, copy = self.origin.root / path, self.worktree / path
        facts = facts_of(original)
        if path in self._seen or facts is None or copy.parent.resolve() != copy.parent:
            return
        self._seen.add(path)
        try:
            if stat.S_ISDIR(facts.st_mode):
                self._bring_folder(path)
            elif not os.path.lexists(copy) and (stat.S_ISLNK(facts.st_mode) or stat.S_ISREG(facts.st_mode)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                self._link(original, copy) if stat.S_ISLNK(facts.st_mode) else self._copy(original, copy, facts)
                self.brought.append(path)
        except OSError as error:
            raise GitError(readable(f"{original} cannot be brought into the worktree: {error}. Mend that.")) from error

    def require_committed(self, paths: Iterable[str], what: str) -> None:
        """An untracked file cannot be brought, as it would pass for a step's work."""
        lacking = [f":(literal){path}" for path in paths if not os.path.lexists(self.worktree / path)]
        listing = ("ls-files", "-z", "--others", "--exclude-standard", "--", *lacking)
        if lacking and (untracked := split_records(self.origin.run(*listing))):
            raise GitError(
                f"{what} that a worktree would lack, as they are neither committed nor ignored: {some_of(untracked)}. "
                "Commit or ignore them, then try again."
            )

    @property
    def _checkouts(self) -> list[Path]:
        """Innermost first."""
        return sorted({self.origin.root, *self.origin.users_checkouts}, reverse=True)

    def _bring_folder(self, path: str) -> None:
        folder = self.origin.root / path
        if not (folder / ".git").is_file():  # a copy of another worktree would share its HEAD and index
            for child in folder.iterdir():
                self.bring(f"{path}/{child.name}")

    def _link(self, original: Path, copy: Path) -> None:
        target = Path(os.path.realpath(original))
        if top := next(filter(target.is_relative_to, self._checkouts), None):
            path = str(target.relative_to(top))
            target = Path(os.path.relpath(self.worktree / path, copy.parent))
            if not os.path.lexists(self.worktree / path):
                if ignored_among(self.origin, [path]):
                    self.bring(path)
                else:
                    self.require_committed([path], f"The link {readable(str(original))} leads to files")
        copy.symlink_to(target)

    def _copy(self, original: Path, copy: Path, facts: os.stat_result) -> None:
        """Scripts, editable installs and .env files name the checkout by its full path."""
        content = original.read_bytes() if facts.st_size <= _LONGEST_TEXT else b""
        if b"\0" in content or not any(bytes(top) in content for top in self._checkouts):
            shutil.copy2(original, copy)
        else:
            copy.write_bytes(os.fsencode(relocated(os.fsdecode(content), self._checkouts, self.worktree)))
            shutil.copymode(original, copy)


def bring_included_files(source: Repository, worktree: Path) -> list[str]:
    """The ignored files that .worktreeinclude names. Returns the paths of the copies."""
    for origin in (source, *map(locate, source.users_checkouts)):
        if (origin.root / _INCLUDE_FILE).is_file():
            bringer = Bringer(origin, worktree)
            for path in sorted(_included_files(origin)):
                bringer.bring(path)
            return bringer.brought
    return []


def local_env_files(project: Path) -> list[Path]:
    """The `.env` files that git does not track, and that a step may find in its workspace."""
    origin = locate(project)
    paths = set(split_records(origin.run("ls-files", "-z", "--others", "--directory")))
    paths |= _included_files(origin) if (origin.root / _INCLUDE_FILE).is_file() else set()
    return [origin.root / path for path in sorted(paths) if _ENV_FILE.search(path)]


def _included_files(origin: Repository) -> set[str]:
    file = origin.root / _INCLUDE_FILE
    # To git a link is never a folder, so `keys/` would pass over a link to one.
    patterns = [line.rstrip().removesuffix("/") for line in decode(file, read_bytes(file)).splitlines()]
    matching = ("ls-files", "-z", "--others", "--ignored", "--exclude-from=/dev/stdin")
    listed = split_records(origin.run(*matching, feed=join_records(patterns, "\n")))
    return ignored_among(origin, [path.removesuffix("/") for path in listed if not is_within(path, {WORKTREES})])
