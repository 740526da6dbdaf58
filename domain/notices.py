"""What a person is told about a run. Each occasion has a key, under which it is told once."""

from datetime import datetime, timedelta
from typing import Literal

from teamrun.domain.model import Model
from teamrun.domain.run.logins import Limit
from teamrun.domain.run.stalls import Reason, StallView, moment
from teamrun.domain.run.view import RunView
from teamrun.domain.text import one_line, printable, shorten

Kind = Literal["question", "blocked", "stalled", "ready", "failed", "refused", "limit", "unused-answer", "test"]
# Together these keep a notice within the 4 kB of a web push, in any script.
TEAM_LENGTH = 80
BODY_LENGTH = 600
REFUSALS_NAMED = 3
PERSON_PRESENT = timedelta(minutes=2)
"""How long someone who has typed into a console is taken to be still there."""
OF_A_PERSON = {Reason.WITH_PERSON, Reason.HALF_TYPED}
_BLOCKS = {Reason.MAX_CYCLES, Reason.NO_PROGRESS, Reason.BUDGET}
_HEADLINES: dict[Kind, str] = {
    "question": "has a question",
    "blocked": "is blocked",
    "stalled": "needs you",
    "ready": "is ready to finish",
    "failed": "has failed",
    "refused": "was refused something",
}


class Notice(Model):
    at: datetime
    kind: Kind
    run: str | None
    title: str
    body: str
    url: str
    """A path in the page."""

    def is_settled_in(self, run: RunView) -> bool:
        """It told of a need, and the run has none any more."""
        return self.kind in _HEADLINES and not run.noteworthy


def _stall_key(run: RunView, stall: StallView) -> str:
    if stall.reason is Reason.MACHINE_FAULT and not stall.step:  # it holds every run, and is found anew at each start
        return f"machine {stall.since:%Y-%m-%d %H}"
    return f"{run.id} {stall.reason} {stall.step} {stall.since.isoformat()}"


def _is_news(stall: StallView, now: datetime) -> bool:
    present = stall.reason in OF_A_PERSON and now - stall.since < PERSON_PRESENT
    return stall.needs_you and stall.reason is not Reason.PAUSED and not present


def occasions(run: RunView, ends: list[int], task: str, now: datetime) -> dict[str, Notice]:
    """All that a person should hear of the run at this moment, by key. `ends` are its visits that are at an end."""

    def notice(kind: Kind, *lines: str, headline: str = "") -> Notice:
        title = f"{shorten(one_line(run.team), TEAM_LENGTH)} {headline or _HEADLINES[kind]}"
        body = shorten(printable("\n".join(line[: 2 * BODY_LENGTH] for line in lines if line)), BODY_LENGTH)
        return Notice(at=now, kind=kind, run=run.id, title=title, body=body, url=f"/runs/{run.id}")

    about = f"Run {run.id}: {task}" if task else f"Run {run.id}"
    found = {f"{run.id} {question.id}": notice("question", question.text, about) for question in run.questions}
    for stall in run.stalls:
        if _is_news(stall, now):
            kind: Kind = "blocked" if stall.reason in _BLOCKS else "stalled"
            refused = [refusal.text for refusal in run.refusals if stall.step in refusal.holds][:REFUSALS_NAMED]
            found[_stall_key(run, stall)] = notice(kind, stall.meaning, *refused, stall.remedy, about)
    if offers := [refusal.text for refusal in run.refusals if not refusal.holds]:  # once a run: many are harmless
        lines = [*offers[:REFUSALS_NAMED], "The run was not stopped for it. You can allow it in the inbox.", about]
        found[f"{run.id} refused"] = notice("refused", *lines)
    if run.ready_to_finish:
        failed, verdict = run.outcome == "failed", f"{(run.outcome or '').capitalize()}: {run.outcome_reason}"
        key = f"{run.id} {'failed' if failed else 'ready'} {ends}"
        found[key] = notice("failed" if failed else "ready", verdict, run.unfinished_because, about)
    if run.pull_request and run.rests_watching:
        lines = [run.pull_request.url, "The run watches it until it is merged or closed.", about]
        found[f"{run.id} {run.pull_request.url}"] = notice("ready", *lines, headline="has opened a pull request")
    if run.cancelled_from_outside and run.status.closed:
        lines = ["It was ended with Temporal's own tools. Its work is kept.", *run.kept_work, about]
        found[f"{run.id} cancelled"] = notice("stalled", *lines, headline="was cancelled from outside teamrun")
    return found


def limit_notice(run: str, login: str, limit: Limit) -> Notice:
    title = f"{shorten(printable(login), TEAM_LENGTH)} has reached a usage limit"
    body = f"Its steps wait, or move to their fallback. It is tried again at {moment(limit.until)}."
    return Notice(at=limit.learnt, kind="limit", run=run, title=title, body=body, url=f"/runs/{run}")


def unused_answer_notice(run: str, why: str, answer: str, now: datetime) -> Notice:
    body = shorten(printable(f"{why[:BODY_LENGTH]}\nYou answered: {answer[:BODY_LENGTH]}"), BODY_LENGTH)
    title = f"Your answer to run {run} was not taken"
    return Notice(at=now, kind="unused-answer", run=run, title=title, body=body, url=f"/runs/{run}")


def could_not_start(title: str, cause: str, url: str, at: datetime) -> Notice:
    """For a trigger or a ticket, which has no run that could notify."""
    return Notice(at=at, kind="blocked", run=None, title=title, body=shorten(printable(cause), BODY_LENGTH), url=url)
