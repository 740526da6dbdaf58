"""What an agent was refused, and its console when that is allowed.

A running sandbox can be given more hosts and ports. Any other change takes a new launch on the same conversation.
"""

from teamrun.domain.console import ConsoleState
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.commands import Stop, Widen
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Refused
from teamrun.domain.run.flow import questions, refusals
from teamrun.domain.run.stalls import Reason

_ALLOWED = "A person has allowed what the sandbox refused you: {things}. Try it again, if you still need it."
_REOPENED = "Your CLI was restarted for that, so start again what you had running."
_CARRY_ON = "Carry on from where you were; do not start over."


def on_refused(run: Run, agent: Agent, event: Refused) -> None:
    if run.state.closing:
        return
    for offer in refusals.offer(run, event.names, run.label(agent.step), agent.step.id):
        offer.agents, offer.of_checks_only = sorted({*offer.agents, agent.id}), False
    allowed = [name for name in event.names if name in run.state.allowances.allowed]
    if allowed and agent.outdated and event.generation == agent.generation:
        _tell(run, agent, allowed)


def outdate_consoles(run: Run) -> None:
    """Each is reopened before its next text."""
    for agent in run.state.agents.values():
        agent.outdated = agent.console is not ConsoleState.CLOSED


def let_through(run: Run, agent: Agent, granted: list[str], wanted: list[str]) -> None:
    """`wanted` are those of them that this agent was refused."""
    is_live = all(name.startswith(("host:", "port:")) for name in granted)
    if is_live and agent.ready and not agent.outdated:
        run.do(Widen(agent=agent.id, generation=agent.generation, cwd=agent.profile.cwd, wanted=wanted))
    else:
        agent.outdated = agent.console is not ConsoleState.CLOSED
        _tell(run, agent, wanted)


def on_widened(run: Run, command: Widen, *, failed: bool) -> None:
    if not (agent := run.state.agents.get(command.agent)):  # its item has closed
        return
    agent.outdated |= failed and command.generation == agent.generation
    if not run.state.closing:
        _tell(run, agent, command.wanted)


def _tell(run: Run, agent: Agent, names: list[str]) -> None:
    """At once, or it might give up first. One that is past its step reads it in its next brief."""
    text, visit = _ALLOWED.format(things=refusals.listed(names)), run.visit(agent.briefed)
    if not (names and visit):
        return
    if visit.stall and visit.stall.reason is Reason.STEP_FAILED:
        questions.reopen(run, visit, text)
    elif visit is run.working_visit(agent):
        if agent.outdated and agent.console is not ConsoleState.CLOSED:
            run.log("console", f"{run.label(agent.step)}: reopened on its conversation", visit.step.id)
            run.do(Stop(consoles={agent.id: agent.generation}))
            delivery.mark_closed(agent)
            text = f"{text} {_REOPENED}"
        delivery.interrupt(run, agent)
        delivery.send(run, agent, Purpose.NOTICE, visit, f"{text} {_CARRY_ON}")
        agent.queue.insert(1 if agent.sent else 0, agent.queue.pop())
        visit.nudges = 0
