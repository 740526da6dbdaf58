"""One checkout: where its parts are, what git says of it, and its locks."""

import fcntl
import functools
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen
from typing import ParamSpec, TypeVar

from teamrun.activities.git.distrust import guarded, require_genuine
from teamrun.activities.git.errors import GitError, WorkspaceMissingError
from teamrun.activities.git.exposure import without_exposed
from teamrun.activities.git.processes import Outcome, held_lock, outcome_of, plumbing, plumbing_environment, run_as_user
from teamrun.activities.git.text import readable
from teamrun.domain.errors import BadInputError

WORKTREES = ".worktrees"
"""How the name of a folder of our worktrees ends. It is the whole name of the one that 0.2 made in the project."""
ORIGIN_FILE = "teamrun-origin"

# Each would point git at another repository, or part of one, than the checkout it runs in.
REDIRECTING_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX", "NAMESPACE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
    )
)
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def explained(operation: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Turns a failure of the file system into an error meant for a person."""

    @functools.wraps(operation)
    def explaining(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return operation(*args, **kwargs)
        except OSError as error:
            raise GitError(readable(f"{error}. Check free space and permissions there, then try again.")) from error

    return explaining


@dataclass(frozen=True)
class Repository:
    root: Path
    own_folder: Path
    """Holds this checkout's HEAD and index."""
    common_folder: Path
    """Holds the objects and refs of every worktree."""
    hash_name: str

    @property
    def main_checkout(self) -> Path:
        if self.own_folder != self.common_folder:
            if self.common_folder.name == ".git":
                return self.common_folder.parent
            return self._recorded_origin() or self.root
        return self.root

    @property
    def origin(self) -> Path | None:
        """The user's checkout that teamrun cut this worktree from. None for a checkout of the user's."""
        recorded = self._recorded_origin()
        return recorded if recorded is None or (recorded / ".git").exists() else self.main_checkout

    @property
    def users_checkouts(self) -> list[Path]:
        """They are two where the project is itself a linked worktree."""
        return list(dict.fromkeys([self.origin or self.root, self.main_checkout]))

    def _recorded_origin(self) -> Path | None:
        if (file := self.own_folder / ORIGIN_FILE).exists():
            return Path(os.fsdecode(file.read_bytes()))
        is_ours = (self.state_folder / "sites" / f"{self.root.name}.json").exists()
        return self.root.parent.parent if is_ours and self.root.parent.name == WORKTREES else None

    @property
    def state_folder(self) -> Path:
        return self.common_folder / "teamrun"

    def run(
        self, *arguments: str, feed: bytes = b"", index: Path | None = None, env: Mapping[str, str] | None = None
    ) -> bytes:
        """Plumbing: no hook runs, and the user's preferences do not shape the output."""
        outcome = self.attempt(*arguments, feed=feed, index=index, env=env)
        if outcome.status:
            raise self.failure(arguments[0], outcome.complaint)
        return outcome.output

    def line(self, *arguments: str, feed: bytes = b"", index: Path | None = None) -> str:
        return os.fsdecode(self.run(*arguments, feed=feed, index=index)).removesuffix("\n")

    def attempt(
        self, *arguments: str, feed: bytes = b"", index: Path | None = None, env: Mapping[str, str] | None = None
    ) -> Outcome:
        with self._plumbing(arguments, {**self._pinned(index), **(env or {})}, feed) as process:
            return outcome_of(process)

    @contextmanager
    def stream(self, *arguments: str, feed: bytes = b"") -> Iterator[Popen[bytes]]:
        """A command that only reads; it is ended if the caller stops listening."""
        with self._plumbing(arguments, self._pinned(None), feed) as process:
            try:
                yield process
            finally:
                process.kill()

    def as_user(self, *arguments: str, env: Mapping[str, str], feed: bytes = b"") -> Outcome:
        """With the user's identity, signing and logins, under `env`. No hook runs."""
        require_genuine(self)
        with self.user_environment(arguments, env) as variables:
            return run_as_user(self.root, arguments, variables, feed)

    def user_environment(
        self, arguments: Sequence[str], env: Mapping[str, str]
    ) -> AbstractContextManager[dict[str, str]]:
        variables = {name: value for name, value in env.items() if name not in REDIRECTING_VARIABLES}
        return guarded(self, arguments, without_exposed(variables))

    def signing(self, env: Mapping[str, str]) -> list[str]:
        """The option that makes `commit-tree` sign, if the user's commits are signed."""
        setting = self.as_user("config", "--type=bool", "commit.gpgSign", env=env).output.strip()
        return ["-S"] if setting == b"true" else []

    def failure(self, command: str, complaint: str) -> Exception:
        if not (self.root / ".git").exists():
            return WorkspaceMissingError(readable(str(self.root)))
        return GitError(f"git {command} failed in {readable(str(self.root))}: {complaint}\nMend that and try again.")

    def resolve(self, revision: str) -> str | None:
        outcome = self.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", revision)
        if outcome.status > 1:
            raise self.failure("rev-parse", outcome.complaint)
        return outcome.output.decode().strip() or None

    def branch(self) -> str | None:
        name = os.fsdecode(self.attempt("symbolic-ref", "--quiet", "HEAD").output)
        return name.removesuffix("\n").removeprefix("refs/heads/") or None

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", ancestor, commit).status == 0

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Excludes other threads and processes. The kernel frees the lock, so none is ever stale.

        Git commands inherit the innermost lock: one that outlives a killed caller holds off the retry.
        """
        folder = self.state_folder / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            token = held_lock.set(file)
            try:
                yield
            finally:
                held_lock.reset(token)
                fcntl.flock(file, fcntl.LOCK_UN)

    def exclusively(self, checkout: Path) -> AbstractContextManager[None]:
        """The lock for changing one checkout. Checkouts share 256 lock files, so hold only one."""
        return self.locked(f"checkout-{zlib.crc32(bytes(checkout)) % 256}")

    def unfinished_operations(self) -> dict[Path, str]:
        return {path: name for mark, name in _OPERATIONS.items() if (path := self.own_folder / mark).exists()}

    def refuse_if_busy(self) -> None:
        for name in self.unfinished_operations().values():
            raise GitError(
                f"{readable(str(self.root))} is in the middle of a {name}. "
                f"Finish it or run `git {name} --abort`, then try again."
            )

    @contextmanager
    def _plumbing(self, arguments: Sequence[str], variables: Mapping[str, str], feed: bytes) -> Iterator[Popen[bytes]]:
        with (
            guarded(self, arguments, plumbing_environment(variables)) as env,
            plumbing(self.root, arguments, env, feed) as process,
        ):
            yield process

    def _pinned(self, index: Path | None) -> dict[str, str]:
        # Without the ceiling, a worktree that lost its .git would pass for the checkout above it.
        variables = {"GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        return variables | ({"GIT_INDEX_FILE": str(index)} if index else {"GIT_OPTIONAL_LOCKS": "0"})


def locate(folder: Path | str) -> Repository:
    """The checkout that holds `folder`."""
    folder = Path(folder).resolve()
    if not folder.is_dir():
        raise WorkspaceMissingError(readable(str(folder)))
    link = folder / ".git"
    if link.exists():
        found = _remembered(folder, link.read_bytes() if link.is_file() else None)
        if found.own_folder.is_dir():
            if folder.parent.name.endswith(WORKTREES):
                require_genuine(found)
            return found
    elif folder.parent.name.endswith(WORKTREES):
        raise WorkspaceMissingError(readable(str(folder)))
    found = _discover(folder)
    if any(name.endswith(WORKTREES) for name in folder.parts[len(found.root.parts) :]):
        raise WorkspaceMissingError(readable(str(folder)))
    return found


@functools.lru_cache(maxsize=256)
def _remembered(root: Path, _link: bytes | None) -> Repository:
    return _discover(root)


def _discover(folder: Path) -> Repository:
    def ask(question: str) -> str:
        with plumbing(folder, ["rev-parse", question], plumbing_environment({}), b"") as process:
            outcome = outcome_of(process)
        if outcome.status:
            raise BadInputError(
                f"{readable(str(folder))} is not in a git checkout ({outcome.complaint}). Run `git init` if it is new."
            )
        return os.fsdecode(outcome.output).removesuffix("\n")

    # One question each, because a folder's name may hold a newline.
    root, own, common = ((folder / ask(q)).resolve() for q in ("--show-toplevel", "--git-dir", "--git-common-dir"))
    return Repository(root, own, common, ask("--show-object-format"))
