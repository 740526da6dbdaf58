"""Whether a ticket's run would begin with the work of the tickets that it waits for."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.git.inclusion import lacks_work
from teamrun.activities.git.worktrees import branch_meant_by
from teamrun.activities.landing import cut_from
from teamrun.activities.resources import Resources
from teamrun.activities.trails import still_uncommitted
from teamrun.domain.backlog.tickets import Ticket
from teamrun.domain.errors import TeamrunError
from teamrun.domain.landing import Landing
from teamrun.domain.publishing import PullRequest, PullRequestState
from teamrun.domain.run.state import Status
from teamrun.domain.team_parts import OnEnd
from teamrun.service.runs.offered_work import unpulled
from teamrun.store.history.tickets import Tickets
from teamrun.store.settings import load_settings


class TicketWaitsError(TeamrunError):
    def __init__(self, ticket: Ticket, other: str, why: str) -> None:
        super().__init__(f"Ticket {ticket.id} waits for ticket {other}, {why}")


def _commit_of(resources: Resources, run: str) -> str | None:
    """The commit that holds a run's work, unless a person has thrown that away."""
    if (opened := resources.documents.find(run, PullRequest)) and opened.state is PullRequestState.MERGED:
        return opened.commit
    work = resources.documents.find(run, Landing)
    return work.commit if work and not work.deleted else None


def _run_with_work(resources: Resources, project: Path, ticket: str) -> str | None:
    """The ticket's latest run that left any. A follow-up after it may have been cancelled, or changed nothing."""
    tickets = Tickets(resources.database)
    runs = tickets.runs_of(found) if (found := tickets.find(ticket)) else []
    counted = (run for run in runs if run == runs[0] or resources.runs.detail(run).status is Status.FINISHED)
    return next(
        (run for run in counted if _commit_of(resources, run) or still_uncommitted(resources, run, project)), None
    )


def _remote_base(resources: Resources, runs: Iterable[str], base: str, env: Mapping[str, str]) -> str | None:
    """The remote's copy of the base, if only that has the work of one of these runs."""
    of_base = (run for run in runs if cut_from(resources.state(run)) == branch_meant_by(resources.project(run), base))
    return next(filter(None, (unpulled(resources, run, base, env) for run in of_base)), None)


def base_with_their_work(
    resources: Resources, ticket: Ticket, env: Mapping[str, str], *, in_worktree: bool
) -> str | None:
    """The remote's branch if the ticket has to start from that, which spares the user's checkout a pull.

    A ticket can be done while its work is uncommitted, on another branch, or merged only on GitHub.
    """
    project, own = Path(ticket.project), f"teamrun/{ticket.worktree_name}"
    is_begun = git.has_worktree(project, ticket.worktree_name)
    base = load_settings(resources.home, project).base_branch if in_worktree else None
    runs = {other: run for other in ticket.waits_for if (run := _run_with_work(resources, project, other))}
    is_cut_anew = in_worktree and not is_begun
    remote = _remote_base(resources, runs.values(), base or "HEAD", env) if is_cut_anew else None
    start = own if is_begun else remote or base or "HEAD"
    for other, run in runs.items():
        if (in_worktree or is_begun) and still_uncommitted(resources, run, project):
            raise TicketWaitsError(
                ticket, other, "whose work is not committed, so a worktree would lack it. Commit it."
            )
        commit = _commit_of(resources, run)
        if commit and lacks_work(project, start, commit) and not _was_merged_into(resources, run, start, env):
            place = f"its own earlier branch {own}" if is_begun else remote or base or "the branch that is checked out"
            remedy = "Merge or pull that work there, or take the wait off."
            raise TicketWaitsError(ticket, other, f"whose work, {commit[:10]}, is not in {place}. {remedy}")
    return remote


def _was_merged_into(resources: Resources, run: str, start: str, env: Mapping[str, str]) -> bool:
    """A reviewer may have changed the work on its way in, so that git no longer knows it."""
    opened = resources.documents.find(run, PullRequest)
    is_merged = opened and opened.state is PullRequestState.MERGED and cut_from(resources.state(run))
    return bool(is_merged and not unpulled(resources, run, start, env))


def require_pull_request(ticket: Ticket, base: str | None, on_end: OnEnd) -> None:
    """Work that is cut from the remote's branch and merged here would land without what it builds on."""
    if base and on_end is OnEnd.WAIT:
        raise TicketWaitsError(
            ticket,
            ", ".join(ticket.waits_for),
            "whose work was merged on GitHub and is not here yet. Pull it, or have this ticket watch a pull request.",
        )
