"""Deleting teams as a person, which also ends their live runs."""

from collections.abc import Callable, Iterable

from teamrun.domain.errors import NotFoundError, TeamrunError
from teamrun.service.teams.views import TeamSummary, summary
from teamrun.store.home import Home
from teamrun.store.teams import TeamFile, TeamLibrary
from teamrun.store.teams_in_use import open_runs

Cancel = Callable[[str], object]
"""Cancels a run. It is the only part that needs the service."""


class DeletedTeam(TeamSummary):
    cancelled_runs: list[str]


def delete_teams(home: Home, library: TeamLibrary, files: Iterable[TeamFile], cancel: Cancel) -> list[DeletedTeam]:
    """Deletes teams. If one of the files cannot be found, none is deleted."""
    doomed = {file.path: file for file in files}.values()
    library.delete(*doomed)
    return [DeletedTeam(**dict(summary(file)), cancelled_runs=_cancel_runs(home, file, cancel)) for file in doomed]


def _cancel_runs(home: Home, file: TeamFile, cancel: Cancel) -> list[str]:
    cancelled = []
    for run in open_runs(home, [file.path]):
        try:
            cancel(run)
            cancelled.append(run)
        except NotFoundError:  # its start was cut short
            continue
        except TeamrunError as error:
            if run in open_runs(home, [file.path]):
                raise TeamrunError(
                    f"{file.slug} is deleted, but its run is still live. {error} Then use `teamrun cancel {run}`."
                ) from None
    return cancelled
