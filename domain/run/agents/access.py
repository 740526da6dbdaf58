"""What an agent was refused, and its console when that is allowed. A sandbox is fixed at launch, so it is reopened."""

from teamrun.domain.console import ConsoleState
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.commands import Stop
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Refused
from teamrun.domain.run.flow import questions, refusals
from teamrun.domain.run.stalls import Reason

_ALLOWED = "A person has allowed what the sandbox refused you: {things}. Try it again, if you still need it."
_REOPENED = "Your CLI was restarted for that, so start again what you had running. Carry on; do not start over."


def on_refused(run: Run, agent: Agent, event: Refused) -> None:
    if run.state.closing:
        return
    for offer in refusals.offer(run, event.names, run.label(agent.step), agent.step.id):
        offer.agents, offer.of_checks_only = sorted({*offer.agents, agent.id}), False
    allowed = [name for name in event.names if name in run.state.allowances.allowed]
    if allowed and agent.outdated and event.generation == agent.generation:
        tell_allowed(run, agent, allowed)


def outdate_consoles(run: Run) -> None:
    """Each is reopened before its next text."""
    for agent in run.state.agents.values():
        agent.outdated = agent.console is not ConsoleState.CLOSED


def tell_allowed(run: Run, agent: Agent, names: list[str]) -> None:
    """An agent that is past its step reads it in its next brief, among what people have said."""
    text = _ALLOWED.format(things=refusals.listed(names))
    visit = run.visit(agent.briefed)
    if visit and visit.stall and visit.stall.reason is Reason.STEP_FAILED:
        questions.reopen(run, visit, text)
    elif visit and visit is run.working_visit(agent):
        if agent.console is not ConsoleState.CLOSED:
            run.do(Stop(consoles={agent.id: agent.generation}))
            delivery.mark_closed(agent)
        run.log(
            "console", f"{run.label(agent.step)}: reopened on its conversation, with what is allowed", visit.step.id
        )
        delivery.send(run, agent, Purpose.NOTICE, visit, f"{text} {_REOPENED}")
        agent.queue.insert(0, agent.queue.pop())
        agent.outdated, visit.nudges = False, 0
