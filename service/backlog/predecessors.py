"""Whether a ticket's run would begin with the work of the tickets that it waits for."""

from pathlib import Path

from teamrun.activities import git
from teamrun.activities.git.inclusion import lacks_work
from teamrun.activities.resources import Resources
from teamrun.activities.trails import still_uncommitted
from teamrun.domain.backlog.tickets import Ticket
from teamrun.domain.errors import TeamrunError
from teamrun.domain.landing import Landing
from teamrun.domain.publishing import PullRequest, PullRequestState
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


def require_their_work(resources: Resources, ticket: Ticket, *, in_worktree: bool) -> None:
    """A ticket can be done while its work is uncommitted, on another branch, or merged only on GitHub."""
    project, own = Path(ticket.project), f"teamrun/{ticket.worktree_name}"
    is_begun = git.has_worktree(project, ticket.worktree_name)
    base = load_settings(resources.home, project).base_branch if in_worktree else None
    for other in ticket.waits_for:
        if not (run := resources.runs.last_of_ticket(other)):
            continue
        if (in_worktree or is_begun) and still_uncommitted(resources, run.id, project):
            raise TicketWaitsError(
                ticket, other, "whose work is not committed, so a worktree would lack it. Commit it."
            )
        if (commit := _commit_of(resources, run.id)) and lacks_work(
            project, own if is_begun else base or "HEAD", commit
        ):
            place = f"its own earlier branch {own}" if is_begun else base or "the branch that is checked out"
            remedy = "Merge or pull that work there, or take the wait off."
            raise TicketWaitsError(ticket, other, f"whose work, {commit[:10]}, is not in {place}. {remedy}")
