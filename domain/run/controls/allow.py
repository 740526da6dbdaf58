"""A person's answers to refusals take effect. The service has by then stored what the sandbox is to let through."""

from teamrun.domain.allowances import Allowances
from teamrun.domain.run.agents import access
from teamrun.domain.run.commands import RunCheck
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import checks, no_progress, refusals
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Exchange, Phase


def allow(run: Run, control: Control) -> str:
    state, old, new = run.state, run.state.allowances, control.allowances
    if not new:
        raise RefusedError("Answer a refusal with `teamrun allow`.")
    state.allowances = new
    granted = [name for name in new.allowed if name not in old.allowed]
    unconfined = new.unconfined_checks and not old.unconfined_checks
    news = _news(old, new)
    for line in news:
        run.log("control", line.removesuffix("."))
    if granted:
        answer = f"Yes: {refusals.listed(granted)}."
        run.hear(Exchange(question="May the run use what the sandbox refused?", answer=answer))
    if set(old.allowed) - set(new.allowed):
        access.outdate_consoles(run)
    if granted or unconfined:
        no_progress.forget(run)
    effects = [*_check_again(run, granted, unconfined=unconfined), *_count_as_red(run), *_close_offers(run, granted)]
    return " ".join(dict.fromkeys([*news, *effects])) or "That was the answer already."


def _news(old: Allowances, new: Allowances) -> list[str]:
    changes = {
        "Allowed": [name for name in new.allowed if name not in old.allowed],
        "Left refused": [name for name in new.ignored if name not in old.ignored],
        "No longer answered": [name for name in (*old.allowed, *old.ignored) if not new.answers(name)],
    }
    news = [f"{verb}: {refusals.listed(names)}." for verb, names in changes.items() if names]
    if new.unconfined_checks != old.unconfined_checks:
        news.append(f"Checks now run {'outside' if new.unconfined_checks else 'inside'} the sandbox.")
    return news


def _check_again(run: Run, granted: list[str], *, unconfined: bool) -> list[str]:
    for visit in run.state.visits.values():
        is_checking = isinstance(run.state.pending.get(visit.command or ""), RunCheck)
        visit.check_outdated |= is_checking and bool(granted or unconfined)
    for visit in refusals.held(run):
        if visit.phase is Phase.CALLING and (unconfined or not refusals.unanswered(run, visit.refused)):
            visit.stall = None  # the merge queue then asks for the same check again
    failed = (visit for visit in checks.repeatable(run) if visit.check and not visit.check.executed.passed)
    return [checks.repeat(run, visit) for visit in failed if any(unconfined or n in granted for n in visit.refused)]


def _count_as_red(run: Run) -> list[str]:
    answered = [visit for visit in refusals.held(run) if not refusals.unanswered(run, visit.refused)]
    for visit in answered:
        visit.stall = None
        if (command := run.state.held_checks.pop(visit.id, None)) and visit.check:
            refusals.count_check(run, visit, command, visit.check)
    return ["The check counts as failed."] * bool(answered)


def _close_offers(run: Run, granted: list[str]) -> list[str]:
    state, effects = run.state, []
    allowed = [state.offers[name] for name in granted if name in state.offers]
    for agent in state.agents.values() if granted else ():
        wanted = [offer.name for offer in allowed if agent.id in offer.agents]
        access.let_through(run, agent, granted, wanted)
        effects += [f"{run.label(agent.step)} is told."] * bool(wanted)
    for visit in state.visits.values():
        if visit.stall and visit.stall.reason is Reason.MACHINE_FAULT and any(visit.id in o.visits for o in allowed):
            visit.stall = None
            effects.append("The set-up command runs again.")
    needless = state.allowances.unconfined_checks
    state.offers = {
        name: offer
        for name, offer in state.offers.items()
        if not (state.allowances.answers(name) or (needless and offer.of_checks_only))
    }
    return effects
