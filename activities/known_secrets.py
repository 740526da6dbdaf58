"""The secrets of a run: those of its shell and settings, of its project, and those found in its work."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from teamrun.activities.git import leaks
from teamrun.activities.project_secrets import of_project_files
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.masking import mask
from teamrun.domain.secrets import Leak, in_masking_order
from teamrun.domain.snapshot import Snapshot
from teamrun.store import environments


def with_earlier_secrets(resources: Resources, run: str, found: list[str]) -> list[str]:
    """For an open run. One that has been taken out of a `.env` file or the settings since is still a secret."""
    earlier = environments.load_secrets(resources.home, run)
    secrets = in_masking_order([*found, *earlier, *of_project_files(resources.project(run), run)])
    if secrets != earlier:
        environments.keep_secrets(resources.home, run, secrets)
    return secrets


def secrets_for_landing(resources: Resources, run: str, found: list[str]) -> list[str]:
    """For a run that may have closed, and whose environment is then gone."""
    project, known = resources.project(run), environments.load_secrets(resources.home, run)
    with suppress(TeamrunError):  # what follows says that the project is gone
        known += leaks.leaked_secrets(project, resources.documents.every(run, Leak))
    return in_masking_order([*found, *known, *of_project_files(project, run)])


@contextmanager
def told_safely(secrets: Sequence[str], command: str) -> Iterator[None]:
    """Masks an error, which may quote a hook's output. `command` is the one that a person would repeat."""
    try:
        yield
    except TeamrunError as error:
        masked = mask(str(error), secrets)
        if isinstance(error, leaks.SecretError):
            raise leaks.SecretError(f"{masked} If it is no secret, type `teamrun {command} --anyway`.") from None
        raise TeamrunError(masked) from None


async def note_leaks(resources: Resources, run: str, last: Snapshot | None, branch_tip: str | None) -> None:
    """As a run closes. Its checkpoints keep the objects, from which a later merge or push learns the secrets again."""
    baseline, secrets = resources.state(run).baseline, environments.load_secrets(resources.home, run)
    works = [each for each in (last and last.tree, last and last.head, branch_tip) if each]
    if baseline and works:
        found = await asyncio.to_thread(leaks.find_leaks, resources.project(run), secrets, works, baseline.head)
        resources.documents.put_all(run, {f"{leak.object} {leak.offset} {leak.length}": leak for leak in found})
