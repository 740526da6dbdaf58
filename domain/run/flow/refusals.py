"""Offering what the sandbox refused, and holding a red check that a refusal may explain."""

from teamrun.domain.allowances import MAX_OFFERS, in_words, warning
from teamrun.domain.checks import CheckResult
from teamrun.domain.run.commands import AnyCommand, Conclude, CutItem, Prepare, Publish, RunCheck, UpdateItem, Verify
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import checks
from teamrun.domain.run.offers import Offer, RefusalView
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import AgentStep, CommandStep, TeamStep

VISITS_KEPT = 20


def listed(names: list[str]) -> str:
    return ", ".join(map(in_words, names))


def unanswered(run: Run, names: list[str]) -> list[str]:
    return [name for name in names if not run.state.allowances.answers(name)]


def _sentence(by: str, name: str) -> str:
    return f"The sandbox kept {by} from {in_words(name)}"


def offer(run: Run, names: list[str], by: str, step: str | None) -> list[Offer]:
    """The open offers for these names. Past the limit there are no new ones, until some are answered."""
    offers = run.state.offers
    for name in unanswered(run, names):
        if name not in offers and len(offers) < MAX_OFFERS:
            offers[name] = Offer(name=name, by=by, step=step, since=run.now)
            full = "Further refusals are not listed until some are answered." if len(offers) == MAX_OFFERS else ""
            run.log("denied", _sentence(by, name), step, full)
    return [offers[name] for name in names if name in offers]


def _check_of(run: Run, visit: Visit) -> str:
    if isinstance(visit.step, CommandStep):
        return f"the command of {run.label(visit.step)}"
    return (
        f"the check of {run.label(visit.step)}" if isinstance(visit.step, AgentStep | TeamStep) else "the final check"
    )


def on_result(run: Run, command: AnyCommand, names: list[str]) -> None:
    visit = run.visit(command.visit)
    step = visit.step.id if visit else None
    if isinstance(command, RunCheck | Verify) and visit:
        offer(run, names, _check_of(run, visit), step)
    elif isinstance(command, Prepare | CutItem | UpdateItem) and visit:
        for each in offer(run, names, "the set-up command", step):
            each.visits, each.of_checks_only = [*each.visits, visit.id][-VISITS_KEPT:], False
    elif isinstance(command, Conclude | Publish):
        for each in offer(run, names, "a git hook", None):
            each.of_checks_only = False


def judge_check(run: Run, visit: Visit, command: RunCheck, result: CheckResult, names: list[str]) -> None:
    """A red check counts only once each of its refusals has an answer, and has run with what is allowed."""
    outdated, visit.check_outdated, visit.refused = visit.check_outdated, False, names
    allowances = run.state.allowances
    now_allowed = any(allowances.unconfined_checks or name in allowances.allowed for name in names)
    if outdated and now_allowed and not result.executed.passed:
        checks.repeat(run, visit)
    elif result.is_red and unanswered(run, names):
        visit.stall = run.stall(Reason.CHECK_REFUSED, f"`{result.command}` failed. Its log is {result.log}.")
        waiting = {other.id for other in held(run)}
        run.state.held_checks = {key: each for key, each in run.state.held_checks.items() if key in waiting}
        run.state.held_checks[visit.id] = command
    else:
        count_check(run, visit, command, result)


def count_check(run: Run, visit: Visit, command: RunCheck, result: CheckResult) -> None:
    if result.is_red and visit.refused and visit.outgoing:
        visit.outgoing.risks.append(f"The sandbox kept {_check_of(run, visit)} from {listed(visit.refused)}.")
    checks.try_baseline(run, visit, command, result)


def held(run: Run) -> list[Visit]:
    return [visit for visit in run.state.visits.values() if visit.stall and visit.stall.reason is Reason.CHECK_REFUSED]


def views(run: Run) -> list[RefusalView]:
    """Those that hold a check come first, and are listed even past the limit on offers."""
    if run.state.closing:
        return []
    holding = [
        Offer(name=name, by=_check_of(run, visit), step=visit.step.id, since=visit.stall.since)
        for visit in held(run)
        for name in unanswered(run, visit.refused)
        if visit.stall
    ]
    offers = {each.name: each for each in holding}
    offers |= {name: each for name, each in run.state.offers.items() if name not in offers}
    return [
        RefusalView(
            name=name,
            text=f"{_sentence(each.by, name)}.",
            warning=warning(name),
            step=each.step,
            since=each.since,
            holds=[other.step for other in holding if other.name == name and other.step],
        )
        for name, each in offers.items()
    ]
