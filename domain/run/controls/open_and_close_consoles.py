"""A person closes a run's consoles, or opens one."""

from teamrun.domain.console import ConsoleState
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.controls.pause import pause
from teamrun.domain.run.events import Control
from teamrun.domain.run.visit import Phase
from teamrun.domain.team import AgentStep


def idle_checkouts(run: Run) -> list[str]:
    """The checkouts of the steps that are not under way, and have no open question and no text to hear."""
    visits = run.state.visits.values()
    askers = filter(None, (run.visit(visit.incoming.asked_by) for visit in visits))
    awaited = (agent for agent in run.state.agents.values() if agent.queue)
    in_use = {user.step.id for user in (*visits, *askers)} | {agent.step.id for agent in awaited}
    return [step.id for step in run.graph.of_kind(AgentStep) if step.own_worktree and step.id not in in_use]


def close_consoles(run: Run, control: Control) -> None:
    stop = delivery.close(run, run.state.agents.values())
    stop.request, stop.checkouts = control.id, idle_checkouts(run)
    if run.in_phase(Phase.PREPARING, Phase.WORKING):
        pause(run, control)
    run.log("control", "The consoles are closed; each reopens on its conversation when it is needed")
    run.do(stop)


def open_console(run: Run, control: Control) -> str:
    """Opens a console for a person to type into. That starts no turn."""
    if not (agent := run.state.agents.get(control.agent or "")):
        raise RefusedError(f"Name the agent whose console to open: {', '.join(run.state.agents)}.")
    if agent.console is ConsoleState.CLOSED:
        run.log("control", f"A person opens the console of {run.label(agent.step)}", agent.step.id)
        delivery.launch(run, agent)
    agent.winding_down &= "/" not in agent.step.id or agent.in_turn  # or it would be closed again as done
    return "The console opens."
