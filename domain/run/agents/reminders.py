"""An agent that has come to rest with its work undone is reminded, and then a person is told."""

from teamrun.domain.run.agents import delivery
from teamrun.domain.run.agents.agent import Agent, Purpose
from teamrun.domain.run.context import Run
from teamrun.domain.run.stalls import Reason

MAX_REMINDERS = 2


def _leads_back(run: Run, agent: Agent) -> bool:
    """Whether the replies that it awaits wait, in the end, for it."""
    seen: set[str] = set()
    ahead = list(agent.awaits)
    while ahead:
        if (name := ahead.pop()) not in seen:
            seen.add(name)
            ahead += run.state.agents[name].awaits
    return agent.id in seen


def concerned(run: Run) -> list[Agent]:
    """The agents that anything is owed to or by. In a large team most have nothing to do."""
    agents = run.state.agents.values()
    owing = {name for agent in agents for name in agent.awaits} | {visit.agent for visit in run.state.visits.values()}
    return [agent for agent in agents if agent.id in owing or agent.queue or agent.stall]


def attend(run: Run, agent: Agent) -> None:
    if run.halted or not agent.at_rest or agent.stall or (agent.awaits and not _leads_back(run, agent)):
        return
    askers = [other for other in run.state.agents.values() if agent.id in other.awaits]
    visit = run.working_visit(agent)
    if agent.attended and (askers or visit):
        agent.stall = run.stall(Reason.WITH_PERSON)
    elif asker := next((asker for asker in askers if asker.awaits[agent.id] < MAX_REMINDERS), None):
        asker.awaits[agent.id] += 1
        run.log("reminded", f"{run.label(agent.step)} is reminded to answer {run.label(asker.step)}", agent.step.id)
        delivery.send(run, agent, Purpose.REMINDER, text=asker.step.title)
    elif askers:
        agent.stall = run.stall(Reason.NO_REPLY, f"{run.label(askers[0].step)} waits for it.")
    elif visit and visit.nudges < MAX_REMINDERS:
        visit.nudges += 1
        run.log("nudged", f"{run.label(visit.step)} ended its turn without completing, and is nudged", visit.step.id)
        delivery.send(run, agent, Purpose.NUDGE, visit)
    elif visit:
        agent.stall = run.stall(Reason.NO_COMPLETION)
