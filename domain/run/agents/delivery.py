"""Getting texts to agents: one at a time, in order, into a console launched as the step needs."""

from collections.abc import Iterable

from teamrun.domain.addresses import place_of
from teamrun.domain.console import ConsoleState
from teamrun.domain.run.agents.agent import Agent, Delivery, Purpose
from teamrun.domain.run.commands import Assignment, Deliver, Interrupt, ItemFacts, Open, Stop, Withdraw
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import demands
from teamrun.domain.run.flow.expected_flags import expected_flags
from teamrun.domain.run.flow.step_results import earlier_than
from teamrun.domain.run.state import QUOTES_NO_RESULTS, digest
from teamrun.domain.run.visit import Visit

GIVE_THE_STEP = {Purpose.BRIEF, Purpose.REOPEN, Purpose.TELL}
"""After these, the agent is to complete its step."""


def receipt(run: str, delivery: Delivery) -> str:
    return digest(f"{run}/{delivery.key}")[:12]


def send(run: Run, agent: Agent, purpose: Purpose, visit: Visit | None = None, text: str = "") -> None:
    agent.queue.append(Delivery(key=str(run.number()), purpose=purpose, visit=visit and visit.id, text=text))


def pass_on_demands(run: Run, agent: Agent) -> None:
    """Unless a text that waits for the agent will hold them anyway."""
    visit = run.working_visit(agent) if run.state.demands else None
    if visit and (number := demands.unheard_by(run, visit)):
        waiting = (each for each in agent.queue if each.visit == visit.id)
        if not any(
            each.said[1] >= number if each.said else each.purpose in {Purpose.BRIEF, Purpose.TELL} for each in waiting
        ):
            send(run, agent, Purpose.TELL, visit)


def carry_on(run: Run, agent: Agent) -> None:
    """Restart a turn that was cut short. It goes first, as what waits in the queue came later."""
    visit = run.working_visit(agent)
    unbriefed = visit is not None and agent.briefed != visit.id
    on_a_message = agent.turn and agent.turn.began_by.purpose is Purpose.MESSAGE
    if (unbriefed and not on_a_message) or any(delivery.purpose is Purpose.CARRY_ON for delivery in agent.queue):
        return
    if agent.turn:
        agent.turn.cut_short = True
    began_by = receipt(run.state.run, agent.turn.began_by) if agent.turn else ""
    send(run, agent, Purpose.CARRY_ON, None if unbriefed else visit, began_by)
    agent.queue.insert(1 if agent.sent else 0, agent.queue.pop())


def drop(agent: Agent, delivery: Delivery) -> None:
    if delivery is agent.queue[0]:
        agent.sent, agent.tries = False, 0
    agent.queue.remove(delivery)


def withdraw(run: Run, agent: Agent, visit: Visit) -> None:
    for delivery in [queued for queued in agent.queue if queued.visit == visit.id]:
        if delivery is agent.queue[0] and agent.sent:
            run.do(Withdraw(agent=agent.id, generation=agent.generation, delivery=delivery.key))
        drop(agent, delivery)


def launch(run: Run, agent: Agent, *, spare: bool = False) -> None:
    place = place_of(agent.step.id)
    begins = not any(each.generation and place_of(each.step.id) == place for each in run.state.agents.values())
    mark_closed(agent)
    agent.generation += 1
    agent.console, agent.launched, agent.outdated = ConsoleState.STARTING, agent.profile, False
    run.do(
        Open(
            agent=agent.id,
            generation=agent.generation,
            step=agent.step.id,
            revision=agent.revision,
            profile=agent.profile,
            conversation=None if agent.blank else agent.conversation,
            spare=spare,
            begins=begins,
        )
    )


def mark_closed(agent: Agent) -> None:
    agent.console = ConsoleState.CLOSED
    agent.ready = agent.sent = agent.overrun = False
    if not agent.given_up:
        agent.stall = None


def cut_short(run: Run, agent: Agent) -> None:
    """The agent's console is gone. If that ended a turn that the run still needs, the turn is restarted."""
    unfinished = (agent.in_turn or agent.console is ConsoleState.BACKGROUND) and not agent.winding_down
    mark_closed(agent)
    if unfinished:
        carry_on(run, agent)


def close(run: Run, agents: Iterable[Agent]) -> Stop:
    alive = [agent for agent in agents if agent.console is not ConsoleState.CLOSED]
    for agent in alive:
        cut_short(run, agent)
    return Stop(consoles={agent.id: agent.generation for agent in alive})


def interrupt(run: Run, agent: Agent) -> None:
    if agent.in_turn:
        agent.overrun = False
        run.do(Interrupt(agent=agent.id, generation=agent.generation))


def turn_has_ended(run: Run, agent: Agent) -> bool:
    """Whether the agent's turn is over. A turn that runs on after its completion is interrupted."""
    if agent.in_turn and agent.overrun and agent.winding_down:
        run.log("interrupted", f"{run.label(agent.step)} ran on after completing, and was interrupted", agent.step.id)
        interrupt(run, agent)
    return not agent.in_turn


def _item_facts(run: Run, visit: Visit) -> ItemFacts | None:
    scope = run.state.item_around(visit.scope)
    if not (scope and scope.call and (item := scope.item) and item.base):
        return None
    return ItemFacts(step=scope.call.step, base=item.base, clash=item.clash)


def assignment(run: Run, visit: Visit) -> Assignment | None:
    if not (run.state.baseline and visit.before):
        return None
    siblings = (step for step in run.sharing_tree(visit) if step.id != visit.step.id)
    quotes = visit.agent_step.instructions != QUOTES_NO_RESULTS
    return Assignment(
        step=visit.step.id,
        revision=visit.revision,
        cycle=visit.cycle,
        max_cycles=run.max_cycles(visit.step),
        incoming=visit.incoming,
        baseline=visit.before if visit.keeps_worktree else run.state.baseline,
        before=visit.before,
        flags=expected_flags(run, visit),
        writers_beside=[run.label(step) for step in siblings if not step.read_only],
        item=_item_facts(run, visit),
        attempts=run.attempts(visit),
        earlier=[each for each in earlier_than(run, visit) if quotes or each.worktree],
    )


def _assignment_for(run: Run, agent: Agent, visit: Visit, delivery: Delivery) -> Assignment | None:
    """None where the agent has the visit's brief already."""
    briefed = agent.briefed == visit.id
    if not (agent.blank if briefed else delivery.purpose in GIVE_THE_STEP) or not (whole := assignment(run, visit)):
        return None
    known = agent.known.get(visit.step.id)
    if agent.blank or not known or known.revision != visit.revision:
        return whole
    return whole.model_copy(update={"known": known, "changes_role": len(agent.known) > 1})


def dispatch(run: Run, agent: Agent) -> None:
    if not agent.queue or agent.given_up or run.halted:
        return
    delivery = agent.queue[0]
    if delivery.purpose in {Purpose.BRIEF, Purpose.COMPACT}:
        turn_has_ended(run, agent)
    if agent.console is ConsoleState.CLOSED or agent.launched != agent.profile or (agent.outdated and not agent.sent):
        if not turn_has_ended(run, agent):
            return
        launch(run, agent)
    # A host that dies reports only the consoles that it knew, so a text that overtook the launch would be lost unseen.
    opening = any(isinstance(command, Open) and command.agent == agent.id for command in run.state.pending.values())
    if not (agent.sent or opening):  # the host holds it until the console is free
        agent.sent = True
        visit = run.working_visit(agent)
        assigned = _assignment_for(run, agent, visit, delivery) if visit else None
        if visit and (assigned or delivery.purpose is Purpose.TELL):  # the receipt of an earlier try may yet come
            delivery.said = delivery.said or (visit.heard, run.state.entries)
        delivery.is_short |= bool(assigned and assigned.known)
        run.do(
            Deliver(
                agent=agent.id,
                generation=agent.generation,
                provider=agent.profile.provider,
                step=agent.step.id,
                revision=agent.revision,
                attempt=run.state.counter,
                delivery=delivery,
                blank=agent.blank,
                assignment=assigned,
                last_said=run.state.last_said,
            )
        )
