"""What a console's events mean for its agent: receipts, dialogs, deaths and retries."""

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.run.agents import delivery, usage_limits
from teamrun.domain.run.agents.agent import Agent, Delivery, Known, Purpose, Turn
from teamrun.domain.run.agents.selection import agent_of_role, teammate
from teamrun.domain.run.commands import Deliver, Open
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Alarm, Ended, Hooked, StateChanged
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.team import AgentStep
from teamrun.domain.team_parts import Mode

TRIES_PER_LAUNCH = 4
MAX_CRASHES = 5
"""In a row, with no turn ended in between."""
MAX_KILLS = 20
"""A kill comes from outside, and says less about the next launch than the CLI's own exit does."""
KILLED = -9


def _log(run: Run, agent: Agent, kind: str, text: str, detail: str = "") -> None:
    run.log(kind, f"{run.label(agent.step)}: {text}", agent.step.id, detail)


def _give_up(run: Run, agent: Agent, reason: Reason, detail: str) -> None:
    agent.given_up, agent.stall = True, run.stall(reason, detail)


def _enter_state(agent: Agent, state: ConsoleState) -> None:
    if state.free:
        agent.crashes = 0 if agent.in_turn else agent.crashes
        agent.errors = 0 if agent.in_turn and state is not ConsoleState.ERROR else agent.errors
        agent.ready, agent.failed_starts, agent.overrun = True, 0, False
    agent.console, agent.stall, agent.given_up = state, None, False


def on_state(run: Run, agent: Agent, event: StateChanged) -> None:
    agent.attended = event.attended or (agent.attended and not agent.ready)  # a relaunch ends no talk with a person
    _enter_state(agent, event.state)
    if event.reason:
        agent.stall = run.stall(event.reason, event.output)
    if event.state is ConsoleState.ERROR:
        usage_limits.on_error(run, agent, event)
    if event.attended and event.state is ConsoleState.WORKING:
        agent.winding_down = False
        for visit in run.in_phase(Phase.WORKING):
            visit.accounted_for = True


def on_hook(run: Run, agent: Agent, event: Hooked) -> None:
    if agent.blank or event.conversation not in {None, agent.conversation}:
        agent.known.clear()
    if event.confirms:
        _confirmed(run, agent, event)
    if event.forgot:
        agent.known.clear()
    if event.conversation and not agent.blank:
        agent.conversation = event.conversation
    if event.denied:
        _log(run, agent, "denied", "the sandbox refused something", event.denied)
    if event.may_have_written:
        agent.errors = 0
        if agent.last_completion:
            agent.wrote_late = agent.briefed
        for visit in run.in_phase(Phase.WORKING, Phase.COMPLETED):
            beside = visit.agent != agent.id and visit.root == agent.profile.cwd
            visit.accounted_for |= beside and not agent.profile.read_only


def _confirmed(run: Run, agent: Agent, event: Hooked) -> None:
    if event.generation == agent.generation and agent.console is not ConsoleState.CLOSED:
        _enter_state(agent, event.state)
        agent.ready, agent.attended = True, False
    agent.blank = False
    if confirmed := next((queued for queued in agent.queue if queued.key == event.confirms), None):
        delivery.drop(agent, confirmed)
        if confirmed.purpose is not Purpose.CARRY_ON:
            agent.turn = Turn(began_by=confirmed)
        agent.winding_down = confirmed.purpose is Purpose.COMPACT
        if visit := run.visit(confirmed.visit):
            _has_heard(agent, visit, confirmed)
        if visit and confirmed.purpose in delivery.GIVE_THE_STEP:
            agent.briefed, agent.last_completion = visit.id, None
            open_ahead(run, visit)
    elif agent.winding_down and not run.working_visit(agent):  # withdrawn too late: the turn is for a step that is over
        delivery.interrupt(run, agent)


def _has_heard(agent: Agent, visit: Visit, text: Delivery) -> None:
    if not (text.said and visit.before):
        return
    visit.heard, step = text.said[1], visit.step.id
    if known := agent.known.get(step):
        known.heard = visit.heard
    elif text.purpose is Purpose.BRIEF and not text.is_short:
        files = visit.before
        agent.known[step] = Known(revision=visit.revision, heard=visit.heard, tree=files.tree, root=files.root)
    if known and text.purpose is Purpose.BRIEF:
        known.revision, known.tree = visit.revision, visit.before.tree


def open_ahead(run: Run, visit: Visit) -> None:
    """So that the next roles' first hand-off is as quick as any. Items are too many for that."""
    if not run.state.item_around(visit.scope):
        open_next(run, visit)


def close_finished(run: Run) -> None:
    """In an item, a console that has done its step is closed. It reopens on its conversation if it is needed."""
    state = run.state
    idle = [a for a in state.agents.values() if a.winding_down and a.console is ConsoleState.IDLE and "/" in a.step.id]
    places = tuple(scope.call.place for scope in state.scopes.values() if idle and scope.call and scope.item)
    needed = {visit.agent for visit in state.visits.values()} | {
        name for a in state.agents.values() for name in a.awaits
    }
    done = [a for a in idle if a.step.id.startswith(places) and not (a.id in needed or a.queue or a.attended)]
    if done:
        run.do(delivery.close(run, done))


def open_next(run: Run, visit: Visit) -> None:
    """Start the next roles' CLIs now. They take no turn."""
    if run.team_of(visit.step).mode is Mode.TEAM and not run.halted:
        for step in (run.graph.nodes[edge.target] for edge in run.graph.leaving(visit.step.id)):
            if isinstance(step, AgentStep) and not step.works_apart and not agent_of_role(run, step):
                delivery.launch(run, teammate(run, step), spare=True)


def on_ended(run: Run, agent: Agent, event: Ended) -> None:
    was_ready, stall = agent.ready, agent.stall
    delivery.cut_short(run, agent)
    if event.ending is Ending.EVICTED:
        _log(run, agent, "console", "closed while idle, to make room for another agent")
    else:
        agent.blank |= agent.step.restore_conversation is False
    if event.ending is Ending.LOST:
        _log(run, agent, "console", "its console ended with teamrun, and is reopened")
        if event.wait_for_word and not run.state.paused and run.in_phase(Phase.WORKING, Phase.COMPLETED):
            run.state.paused = run.stall(Reason.RESTARTED)
        if not (agent.queue or agent.given_up or run.halted):
            delivery.launch(run, agent, spare=True)
    elif event.ending is Ending.EXITED:
        _exited(run, agent, event, was_ready=was_ready)
    if stall and stall.reason is Reason.WITH_PERSON and not agent.stall:
        agent.stall = stall


def _exited(run: Run, agent: Agent, event: Ended, *, was_ready: bool) -> None:
    _log(run, agent, "console", f"its CLI exited with code {event.exit_code}", event.output)
    if event.reason is Reason.NO_TOOLS:
        _without_tools(run, agent, event.output)
    elif event.attended and event.exit_code != KILLED:
        if agent.queue or run.working_visit(agent):
            _give_up(run, agent, Reason.CLI_EXITED, event.output)
    elif was_ready or event.exit_code == KILLED:
        agent.crashes += 1
        if agent.crashes >= (MAX_KILLS if event.exit_code == KILLED else MAX_CRASHES):
            _give_up(run, agent, Reason.CLI_EXITED, event.output)
    else:
        _failed_to_start(run, agent, event.output)


def _failed_to_start(run: Run, agent: Agent, output: str) -> None:
    """Once more as it was; then, in case its conversation is what it cannot open, once without."""
    agent.failed_starts += 1
    if agent.failed_starts > 1 and agent.blank:
        agent.blank = agent.conversation is None
        _give_up(run, agent, Reason.NOT_STARTED, output)
        return
    agent.blank |= agent.failed_starts > 1
    delivery.mark_closed(agent)
    fresh = " on a new conversation" if agent.failed_starts > 1 else ""
    _log(run, agent, "relaunched", f"its CLI did not start, and is relaunched{fresh}", output)


def _without_tools(run: Run, agent: Agent, output: str) -> None:
    """A new launch makes a new connection. Its conversation is not to blame, and is kept."""
    agent.sent, agent.tries = False, agent.tries + 1
    if agent.tries > 1:
        _give_up(run, agent, Reason.NO_TOOLS, output)
    else:
        _log(run, agent, "relaunched", "its CLI did not connect to the team tools, and is relaunched", output)
        delivery.mark_closed(agent)


def on_alarm(run: Run, agent: Agent, event: Alarm) -> None:
    match event.type:
        case _ if agent.given_up:  # the stall keeps the name of what it was given up for
            agent.overrun |= event.type == "overrun"
        case "not-ready" if event.reason or event.attended:
            agent.stall = run.stall(event.reason or Reason.NOT_STARTED, event.output)
        case "not-ready":
            _failed_to_start(run, agent, event.output)
        case "unconfirmed" if agent.sent and agent.queue[0].key == event.key:
            (_without_tools if event.reason is Reason.NO_TOOLS else _unconfirmed)(run, agent, event.output)
        case "held":
            agent.stall = agent.stall or run.stall(Reason.HALF_TYPED)
        case "silent" if agent.console is ConsoleState.WORKING:
            agent.stall = run.stall(Reason.SILENT)
        case "silent" if agent.console is ConsoleState.BACKGROUND:  # a server, say, which never ends
            agent.console = ConsoleState.IDLE
        case "moving" if agent.stall and agent.stall.reason is Reason.SILENT:
            agent.stall = None
        case "overrun":
            agent.overrun = True


def _unconfirmed(run: Run, agent: Agent, output: str) -> None:
    purpose = agent.queue[0].purpose
    agent.sent, agent.tries = False, agent.tries + 1
    if purpose is Purpose.COMPACT:
        _log(run, agent, "console", "its CLI did not compact")
        delivery.drop(agent, agent.queue[0])
    elif agent.tries >= 2 * TRIES_PER_LAUNCH:
        _give_up(run, agent, Reason.UNDELIVERED, output)
    elif agent.tries == TRIES_PER_LAUNCH:
        _log(run, agent, "relaunched", f"its {purpose} is still not confirmed, so its CLI is relaunched")
        delivery.mark_closed(agent)
    else:
        _log(
            run, agent, "alert" if agent.tries == 1 else "resent", f"its {purpose} was not confirmed, and is sent again"
        )


def on_failure(run: Run, command: Open | Deliver, failure: str) -> None:
    agent = run.state.agents.get(command.agent)
    if agent and command.generation == agent.generation:
        if isinstance(command, Open):
            delivery.mark_closed(agent)
        agent.sent = False
        if agent.queue and not (isinstance(command, Open) and command.spare):
            _give_up(run, agent, Reason.MACHINE_FAULT, failure)
        elif isinstance(command, Open):  # the cause may be gone by the time that it is needed
            _log(run, agent, "console", "its console could not be opened, and is tried again when needed", failure)
