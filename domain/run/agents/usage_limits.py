"""Waits that end by themselves: for a login's usage limit, and after an error from a model's API or a CLI.

The turn that failed is queued again at once, and the queue is held. So a wait outlasts the console, and costs
neither a cycle nor a reminder.
"""

from datetime import datetime, timedelta

from teamrun.domain.console import ConsoleState
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.agents.selection import select_agent
from teamrun.domain.run.commands import Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Limited, StateChanged
from teamrun.domain.run.flow import transitions
from teamrun.domain.run.logins import Limit, limits_on, login_of, model_of
from teamrun.domain.run.stalls import Reason, Stall
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import AgentStep

UNKNOWN_RESET = timedelta(minutes=15)
MARGIN = timedelta(seconds=5)
BACK_OFF = [timedelta(seconds=seconds) for seconds in (10, 30, 90, 270, 600)]
"""After the last of these an error is a person's to look at."""
_WAITS = {Reason.USAGE_LIMIT, Reason.RETRYING}


def on_error(run: Run, agent: Agent, event: StateChanged) -> None:
    pause = BACK_OFF[agent.errors] if agent.errors < len(BACK_OFF) else None
    if event.reason is Reason.USAGE_LIMIT:
        if event.resets_at and event.resets_at > run.now:
            until = event.resets_at + MARGIN
        else:  # CLIs name only the minute, so a reset that seems just past may be a moment away
            until = run.now + (pause if pause and event.resets_at else UNKNOWN_RESET)
            agent.errors += bool(event.resets_at)
        name = model_of(agent.step) if event.of_one_model else login_of(agent.step)
        _learn(run, name, Limit(since=run.now, learnt=run.now, until=until, words=event.output))
    elif event.reason in {Reason.API_ERROR, Reason.CLI_ERROR} and pause and not event.attended:
        agent.errors += 1
        agent.retry = Stall(reason=Reason.RETRYING, since=run.now, detail=event.output, until=run.now + pause)
    else:
        return
    agent.console, agent.stall = ConsoleState.IDLE, None
    if event.reason is Reason.USAGE_LIMIT and not event.attended:
        # Left open, a CLI would keep its slot, and go on by itself or offer to buy more in a dialog.
        _close(run, agent)
    if not agent.winding_down:
        delivery.carry_on(run, agent)


def _close(run: Run, agent: Agent) -> None:
    if agent.console is not ConsoleState.CLOSED:
        run.do(Stop(consoles={agent.id: agent.generation}))
        delivery.mark_closed(agent)


def on_limited(run: Run, event: Limited) -> None:
    known = run.state.limits.get(event.login)
    if not known or known.learnt < event.limit.learnt:
        _learn(run, event.login, event.limit)


def _learn(run: Run, login: str, limit: Limit) -> None:
    run.state.limits[login] = limit.following(run.state.limits.get(login))


def _limits_on(run: Run, step: AgentStep) -> dict[str, Limit]:
    return limits_on(step, run.state.limits, run.now)


def wait_of(run: Run, agent: Agent) -> Stall | None:
    """Why nothing may be sent to it yet."""
    for limit in _limits_on(run, agent.step).values():
        return Stall(reason=Reason.USAGE_LIMIT, since=limit.since, detail=limit.words, until=limit.until)
    return agent.retry if agent.retry and agent.retry.until and agent.retry.until > run.now else None


def take_fallback(run: Run, visit: Visit) -> bool:
    """Have the step played by its fallback, if its own login or model is at a limit and the fallback's is not."""
    own, other = visit.agent_step, visit.agent_step.on_fallback()
    if not (other and (held := _limits_on(run, own))) or _limits_on(run, other):
        return False
    visit.step = other
    player = model_of(other) if login_of(other) == login_of(own) else login_of(other)
    run.log("fallback", f"{next(iter(held))} is at its usage limit, so {player} plays {run.label(own)}", own.id)
    return True


def _hand_over(run: Run, agent: Agent, visit: Visit) -> None:
    texts = [*([agent.turn.began_by] if agent.turn else []), *agent.queue]
    words = [text.text for text in texts if text.purpose is Purpose.REOPEN and text.visit == visit.id]
    if agent.briefed == visit.id:
        note = "Another agent began this step and reached a usage limit. Go on from what it left in the files."
        visit.incoming.risks = list(dict.fromkeys([*visit.incoming.risks, note]))
        agent.briefed = None
    transitions.stop_working(run, visit)
    _close(run, agent)  # or what it left running would work on beside its successor
    successor = select_agent(run, visit, visit.root or "")
    delivery.send(run, successor, Purpose.REOPEN if words else Purpose.BRIEF, visit, "".join(words[-1:]))
    run.remember(visit)


def fall_back(run: Run) -> None:
    for agent in [agent for agent in run.state.agents.values() if agent.queue]:
        visit = run.working_visit(agent)
        stuck = not (agent.in_turn or agent.sent or run.halted)
        if visit and stuck and take_fallback(run, visit):
            _hand_over(run, agent, visit)


def holds(run: Run, agent: Agent) -> bool:
    """Whether its texts must wait, which then is its stall."""
    wait = wait_of(run, agent)
    if not agent.stall or agent.stall.reason in _WAITS:
        agent.stall = wait if agent.queue and not (agent.in_turn or agent.sent) else None
    return wait is not None


def try_now(run: Run, agent: Agent) -> bool:
    """A person ends its wait, and with it that of the login's other steps."""
    if not (agent.stall and agent.stall.reason in _WAITS):
        return False
    for limit in _limits_on(run, agent.step).values():
        limit.learnt = limit.until = run.now
    agent.retry = None
    return True


def next_end(run: Run) -> datetime | None:
    """Of a wait, or of the limit that keeps a fallback from taking over."""
    waits = (wait_of(run, agent) for agent in run.state.agents.values() if agent.queue)
    ends = [wait.until for wait in waits if wait and wait.until]
    others = [limit.until for limit in run.state.limits.values() if limit.until > run.now]
    return min(ends + others) if ends else None
