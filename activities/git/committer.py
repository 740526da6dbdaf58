"""What `git commit` does, taken apart: hooks may run confined, while the commit is made and signed as the user."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git.errors import GitError
from teamrun.activities.git.exposure import Confine
from teamrun.activities.git.hooks import Hooks
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import readable
from teamrun.store.files import write_atomically


@dataclass(frozen=True)
class Committer:
    """The user, on behalf of one run."""

    env: Mapping[str, str]
    """With their keys and logins."""
    confine: Confine | None = None
    """For hooks. None if the run is unconfined."""
    secrets: Sequence[str] = ()
    """What the run's work must not add."""


def commit_hooks(repository: Repository, index: Path, committer: Committer) -> Hooks:
    author = repository.as_user("var", "GIT_AUTHOR_IDENT", env=committer.env).output
    variables = {"GIT_INDEX_FILE": str(index), "GIT_EDITOR": ":"}
    if found := re.fullmatch(r"(.*) <(.*)> .*\n", os.fsdecode(author)):
        variables |= {"GIT_AUTHOR_NAME": found[1], "GIT_AUTHOR_EMAIL": found[2]}
    repository.attempt("update-index", "-q", "--ignore-submodules", "--refresh", index=index)
    return Hooks(repository, committer.env, committer.confine, variables, [index.parent])


def require_consent(hooks: Hooks, name: str, *arguments: str) -> None:
    outcome = hooks.run(name, *arguments)
    if outcome.status:
        raise _refusal(outcome.complaint or readable(outcome.output).strip() or f"{name} failed, and said nothing.")


def approved_message(hooks: Hooks, message: str) -> bytes:
    """As the hooks leave it. They find it where git would put it."""
    file = hooks.repository.own_folder / "COMMIT_EDITMSG"
    file.unlink(missing_ok=True)
    write_atomically(file, hooks.repository.run("stripspace", feed=message.encode(errors="backslashreplace")))
    require_consent(hooks, "prepare-commit-msg", str(file), "message")
    require_consent(hooks, "commit-msg", str(file))
    # Through a link, a hook could have a file quoted that it may not read.
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as written:
        if approved := hooks.repository.run("stripspace", feed=written.read()):
            return approved
    raise _refusal("A hook left the message empty.")


def make_commit(
    repository: Repository, tree: str, parents: Sequence[str], message: bytes, env: Mapping[str, str]
) -> str:
    """Signed, if the user's commits are."""
    options = (*repository.signing(env), *(word for parent in parents for word in ("-p", parent)))
    made = repository.as_user("commit-tree", *options, tree, env=env, feed=message.rstrip(b"\n") + b"\n")
    if made.status:
        raise _refusal(made.complaint)
    return made.output.decode().strip()


def _refusal(complaint: str) -> GitError:
    return GitError(
        f"Git or one of its hooks refused the commit, and the files are left in place:\n"
        f"{complaint}\nMend that and try again, or commit by hand."
    )
