"""The dispatcher: one event to its rule, then the consequences until nothing changes."""

from collections.abc import Callable
from datetime import datetime, timedelta

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.flags import describe
from teamrun.domain.run import budget, checkpoints, command_results
from teamrun.domain.run import events as e
from teamrun.domain.run.agents import access, consoles, delivery, messages, reminders, usage_limits
from teamrun.domain.run.agents.agent import Purpose, Verdict
from teamrun.domain.run.context import Effects, RefusedError, Run
from teamrun.domain.run.controls import (
    allow,
    finish,
    items,
    loop_back,
    manual_handoff,
    open_and_close_consoles,
    pause,
    resume,
    rewind,
    team_edit,
    tell,
    watch,
)
from teamrun.domain.run.flow import (
    checks,
    completion,
    cycle_limit,
    failures,
    handoffs,
    late_edits,
    past_visits,
    preparation,
    questions,
    read_only,
    watching,
)
from teamrun.domain.run.items import splitting
from teamrun.domain.run.results import Result
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.state import State, too_late
from teamrun.domain.run.status import stalls
from teamrun.domain.run.visit import Phase, Visit

REQUESTS_KEPT = 500
ALARM_SLACK = timedelta(milliseconds=10)

# A rule that returns nothing has started a command, whose result gives the verdict.
_CONTROLS: dict[e.Action, Callable[[Run, e.Control], str | None]] = {
    e.Action.HANDOFF: manual_handoff.hand_off,
    e.Action.TELL: tell.tell,
    e.Action.LOOP_BACK: loop_back.loop_back,
    e.Action.REWIND: rewind.rewind,
    e.Action.APPLY_EDIT: team_edit.apply_edit,
    e.Action.PAUSE: pause.pause,
    e.Action.RESUME: resume.resume,
    e.Action.CLOSE_CONSOLES: open_and_close_consoles.close_consoles,
    e.Action.OPEN_CONSOLE: open_and_close_consoles.open_console,
    e.Action.RECHECK: checks.recheck,
    e.Action.RESTORE: read_only.restore,
    e.Action.ALLOW: allow.allow,
    e.Action.RETRY_ITEM: items.retry,
    e.Action.DROP_ITEM: items.drop,
    e.Action.TAKE_ITEM: items.take,
    e.Action.ADD_ITEMS: items.add,
    e.Action.SET_ITEMS: items.replace,
    e.Action.WATCH: watch.watch,
    e.Action.UNWATCH: watch.unwatch,
    e.Action.FINISH: finish.finish,
    e.Action.CANCEL: finish.cancel,
}


def step(state: State, event: e.Event, now: datetime) -> Effects:
    run = Run(state, now)
    if _is_new(state, event):
        # How much of the time since the last event passed with the host down is not known.
        budget.count_time(run, lost=isinstance(event, e.Ended) and event.ending is Ending.LOST)
        _apply(run, event)
        _settle(run)
        _set_alarm(run)
        _announce(run)
    return run.effects


def _is_new(state: State, event: e.Event) -> bool:
    if isinstance(event, e.Journalled) and event.seq:
        new, state.seen = event.seq > state.seen, max(event.seq, state.seen)
        return new
    if isinstance(event, e.Request) and event.id:
        if event.id in state.requests:
            return False
        state.requests = [*state.requests[1 - REQUESTS_KEPT :], event.id]
    return True


def _apply(run: Run, event: e.Event) -> None:
    match event:
        case e.Began():
            _began(run, event)
        case Result():
            command_results.on_result(run, event)
        case e.ConsoleEvent():
            _console_event(run, event)
        case e.Recording():
            pause.on_recording(run, event)
        case e.Spent() | e.Limited() | e.Slept() | e.Tick():
            _metered(run, event)
        case e.Garbled():
            run.log("ignored", f"A signal `{event.signal}` was ignored", detail=event.problem)
        case e.Unheard():
            _tell_if_refused(run, event.agent, event.call)
        case _:
            _request(run, event)


def _tell_if_refused(run: Run, caller: str, call: str) -> None:
    refusal = next((v for v in run.state.verdicts if v.id == call and not v.accepted), None)
    if refusal and (agent := run.state.agents.get(caller)):
        delivery.send(run, agent, Purpose.NOTICE, text=f"Your last call was refused: {refusal.message}")


def _metered(run: Run, event: e.Spent | e.Limited | e.Slept | e.Tick) -> None:
    """A tick brings only the time, on which the run then settles."""
    if isinstance(event, e.Spent):
        run.state.spent = event.usage
    elif isinstance(event, e.Limited):
        usage_limits.on_limited(run, event)
    elif isinstance(event, e.Slept):
        budget.on_slept(run, event)


def _began(run: Run, event: e.Began) -> None:
    if not run.state.entries:
        preparation.begin(run)
    else:
        run.effects.commands += run.state.pending.values()
    if event.after_reset and not run.state.closing:
        run.state.paused = run.stall(Reason.RESET)


def _console_event(run: Run, event: e.StateChanged | e.Hooked | e.Refused | e.Ended | e.Alarm) -> None:
    agent = run.state.agents.get(event.agent)
    if agent and isinstance(event, e.Hooked):  # a receipt counts even from a launch that has been replaced
        consoles.on_hook(run, agent, event)
    elif agent and isinstance(event, e.Refused):
        access.on_refused(run, agent, event)
    elif agent and event.generation == agent.generation and agent.console is not ConsoleState.CLOSED:
        if isinstance(event, e.StateChanged):
            consoles.on_state(run, agent, event)
        elif isinstance(event, e.Ended):
            consoles.on_ended(run, agent, event)
        elif isinstance(event, e.Alarm):
            consoles.on_alarm(run, agent, event)


def _request(run: Run, event: e.Asked | e.Message) -> None:
    try:
        answer = _decide(run, event)
    except RefusedError as refusal:
        run.reply(event.id, str(refusal), accepted=False)
        if isinstance(event, e.Completion):
            agent = run.state.agents.get(event.agent or "")
            who, flags = f" by {run.label(agent.step)}" if agent else "", describe(event.flags) or "none"
            run.log(
                "ignored",
                f"A completion{who} was ignored (flags: {flags})",
                agent.step.id if agent else None,
                str(refusal),
            )
        elif not isinstance(event, e.Control):
            run.log("ignored", f"Refused ({event.type}): {refusal}")
    else:
        if isinstance(answer, Verdict):
            run.give(answer)
        elif answer:
            run.reply(event.id, answer)


def _decide(run: Run, event: e.Asked | e.Message) -> Verdict | str | None:
    cancels_a_commit = isinstance(event, e.Control) and event.action is e.Action.CANCEL and run.state.visits
    if run.state.closing and not cancels_a_commit:
        is_tell = isinstance(event, e.Control) and event.action is e.Action.TELL
        status = run.state.closing.status
        raise RefusedError(too_late(run.state.run, status) if is_tell else f"The run is {status}.")
    if isinstance(event, e.Completion | e.Message) and event.agent and event.agent not in run.state.agents:
        raise RefusedError("You are not an agent of this run.")
    match event:
        case e.Completion():
            return completion.on_completion(run, event)
        case e.Message():
            return messages.on_message(run, event)
        case e.Answer():
            return questions.on_answer(run, event)
        case e.AddCycles():
            return cycle_limit.add_cycles(run, event)
        case e.RaiseBudget():
            return budget.raise_budget(run, event)
        case e.Control():
            return _CONTROLS[event.action](run, event)


def _advance(run: Run, visit: Visit) -> bool:
    """True if the visit moved, which may have opened others."""
    phase, counts, stall = visit.phase, (run.state.counter, run.state.entries), visit.stall
    if visit.id not in run.state.visits or run.halted:
        return False
    if phase is Phase.CALLING:
        splitting.proceed(run, visit)
        return counts != (run.state.counter, run.state.entries) or visit.stall is not stall
    if not (visit.command or visit.stall):
        if phase is Phase.PREPARING:
            preparation.enter(run, visit)
        elif phase is Phase.WORKING:
            failures.notice_death(run, visit)
        elif phase is Phase.COMPLETED and visit.outgoing:
            handoffs.proceed(run, visit, visit.outgoing)
        elif phase is Phase.ENDED:
            finish.at_end(run, visit)
        elif phase is Phase.OFFERED:
            tell.recall_offer(run, visit)
    return visit.phase is not phase or visit.stall is not stall


def _advance_all(run: Run) -> bool:
    """True if any moved."""
    moved, rounds = True, 0
    while moved:
        rounds += 1
        while run.admitted:  # before any of them moves, and once all of a fan-out's branches are there
            if (arrived := run.admitted.pop()).id in run.state.visits:
                checkpoints.save(run, arrived)
        moved = any(_advance(run, visit) for visit in list(run.state.visits.values()))
    finish.drop_overtaken(run)
    return rounds > 1


def _settle(run: Run) -> None:
    for agent in run.state.agents.values():
        late_edits.look_for(run, agent)
    _advance_all(run)
    _attend_to_agents(run)
    while run.in_phase(Phase.CALLING) and _advance_all(run):  # an agent that has come to need a person frees a place
        _attend_to_agents(run)
    watching.look_while_held(run)
    finish.release_when_quiet(run)


def _attend_to_agents(run: Run) -> None:
    for visit in run.state.visits.values():
        if run.halted or visit.stall or visit.question or visit.phase is Phase.ENDED:
            visit.incoming.snapshot = None
            if visit.outgoing:
                visit.outgoing.snapshot = None
    past_visits.retire(run)
    if not run.state.closing:
        budget.enforce(run)
        usage_limits.fall_back(run)
        for agent in reminders.concerned(run):
            usage_limits.holds(run, agent)  # a wait with nothing left to hold must not excuse the agent
            delivery.pass_on_demands(run, agent)
            reminders.attend(run, agent)
            if not (usage_limits.holds(run, agent) or run.state.over_budget):
                delivery.dispatch(run, agent)
        consoles.close_finished(run)


def _set_alarm(run: Run) -> None:
    """An alarm that is set stays unless it would be late, since an early tick costs less than a new timer."""
    budget.note_work(run)
    alarms = (budget.next_end(run), usage_limits.next_end(run), watching.next_alarm(run))
    state, due = run.state, min(filter(None, alarms), default=None)
    if not (due and state.wake_at and run.now < state.wake_at <= due + ALARM_SLACK):
        state.wake_at = due


def _announce(run: Run) -> None:
    current = {f"{stall.step}/{stall.reason}": stall for stall in stalls(run)}
    for name, stall in current.items():
        if name not in run.state.announced:
            text = f"{'Needs you' if stall.needs_you else 'Waiting'}: {stall.meaning} {stall.remedy}"
            run.log("stalled", text, stall.step, stall.detail)
    if run.state.announced and not current and not run.state.closing:
        run.log("unstalled", "The stall is over")
    run.state.announced = list(current)
