"""What has happened since a person last looked."""

from datetime import datetime

from teamrun.domain.insights.tallies import Fate, fate_of, is_merged_on_github
from teamrun.domain.model import Model
from teamrun.domain.run.state import Outcome
from teamrun.domain.run.view import RunView
from teamrun.domain.usage import Usage


class DigestRun(Model):
    id: str
    team: str
    task: str
    """Its first line."""
    project: str
    machine: str | None
    outcome: Outcome | None
    note: str
    """Where its work went, why it failed, or what it needs."""
    detail: str
    """Of a failure: the last line of the red check, or the words of the step that failed."""
    usage: Usage


class Section(Model):
    count: int
    runs: list[DigestRun]
    """The newest of them."""


class Digest(Model):
    since: datetime
    until: datetime
    landed: Section
    offered: Section
    """As pull requests. Also those that are still being watched."""
    unlanded: Section
    """Finished with nothing left to merge."""
    failed: Section
    """Also those that failed earlier, and are still open."""
    needs_you: Section
    """Now, whenever they came to need a person."""
    cancelled: int
    at_work: int
    closed: int
    usage: Usage
    """Of the runs that closed in this time."""
    open_usage: Usage
    """What the runs that are still open have spent so far."""


def _need(run: RunView) -> str:
    if run.question:
        return f"It asks: {run.question.text}"
    if run.stalled and run.stalled.needs_you:
        return run.stalled.meaning
    if run.refusals:
        return run.refusals[0].text
    if run.landing and run.awaits_merge:
        return f"Its work waits on the branch {run.landing.branch}."
    return run.unfinished_because or "It is at its end, and waits for your review."


def _why_unlanded(run: RunView) -> str:
    if run.pull_request:
        return f"{run.pull_request.url} was closed unmerged."
    return f"Its branch {run.landing.branch} was deleted unmerged." if run.landing else "It left nothing to merge."


def note_on(run: RunView) -> str:
    fate, offer = fate_of(run), run.pull_request
    if offer and is_merged_on_github(run):
        return f"Merged as {offer.url}"
    if run.landing and run.landing.merged_into:
        return f"Merged into {run.landing.merged_into}."
    if run.outcome is Outcome.FAILED:
        return run.outcome_reason
    if fate is Fate.UNLANDED:
        return _why_unlanded(run)
    if offer and (fate is Fate.OFFERED or not run.needs_person):
        return f"{offer.url} {offer.waits_for}"
    return "Its work is in the project's folder." if fate is Fate.LANDED else _need(run)
