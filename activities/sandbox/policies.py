"""Asks for the policy, and runs a command under it."""

import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from teamrun.activities.sandbox.facts import gather, real
from teamrun.domain.errors import UnavailableError
from teamrun.domain.sandbox import Additions, Grants, Policy
from teamrun.domain.sandbox.rules import make_policy
from teamrun.domain.settings import Permissions, Settings
from teamrun.host.sandbox import runtime
from teamrun.host.sandbox.launch import Sandbox
from teamrun.store.home import Home


def is_wanted(settings: Settings) -> bool:
    return settings.sandbox.enabled and settings.permissions is not Permissions.FULL


def policy_of(  # noqa: PLR0913 - the last two are named
    home: Home,
    shell: Mapping[str, str],
    workspace: Path,
    grants: Grants,
    *,
    read_only: bool = False,
    additions: Additions | None = None,
) -> Policy:
    """For a command outside any run. `shell` is the user's whole environment."""
    runtime.fetch(os.environ)
    user = Path(shell.get("HOME") or Path.home())

    def whole(paths: list[str]) -> list[str]:
        return [real(user / f"{path}/".removeprefix("~/")) for path in paths]

    grants = grants.model_copy(update={"folders": whole(grants.folders), "sockets": whole(grants.sockets)})
    additions = additions or Additions()
    kinds = ("writable", "unwritable", "readable", "unreadable", "forbidden", "private")
    paths = {name: whole(getattr(additions, name)) for name in kinds}
    try:
        facts = gather(home, shell, workspace, grants.folders)
    except OSError as error:
        raise UnavailableError(f"The sandbox cannot be prepared: {error}. Check space and permissions.") from None
    for folder in set(grants.folders).difference(facts.credentials):  # a credential may be meant to be a file
        with suppress(OSError):  # a sandbox can open only what exists
            Path(folder).mkdir(parents=True, exist_ok=True)
    return make_policy(facts, grants, additions.model_copy(update=paths), read_only=read_only)


@contextmanager
def confined(home: Home, policy: Policy) -> Iterator[Sandbox]:
    """For a command that an activity starts itself, such as a commit hook."""
    with Sandbox(policy, home.temporary / f"sandbox-{uuid.uuid4().hex}") as sandbox:
        yield sandbox
