"""The most that a run of a team can take before a person is asked for more cycles."""

from teamrun.domain.graph import Graph
from teamrun.domain.team import AgentStep, Keep, Team, TeamStep


def most_steps(team: Team) -> int:
    """Agent steps entered: all the cycles of each one that is on a loop or has a check, and each other one once."""
    graph = Graph(team)

    def on_a_loop(step: str) -> bool:
        return any(step in graph.distances(edge.target) for edge in graph.leaving(step))

    def repeats(step: AgentStep) -> bool:
        gated = step.check and not (step.read_only or (step.own_check and step.own_check.advisory))
        return bool(gated) or on_a_loop(step.id)

    return sum(team.max_cycles if repeats(step) else 1 for step in graph.of_kind(AgentStep))


def most_steps_of_items(step: TeamStep, count: int) -> int:
    """A merge can send an item back to any of its steps, and a judge chooses again if its choice then fails."""
    team = step.called
    each = (
        most_steps(team) if step.keep is Keep.NONE else max(most_steps(team), team.max_cycles * len(team.agent_steps))
    )
    return count * each + (max(0, count - 1) if step.keep is Keep.BEST else 0)
