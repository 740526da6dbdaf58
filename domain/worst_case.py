"""The most that a run of a team can take before a person is asked for more cycles."""

from teamrun.domain.graph import Graph
from teamrun.domain.team import AgentStep, Team


def most_steps(team: Team) -> int:
    """Agent steps entered: each one on a loop for all its cycles, and each other one once."""
    graph = Graph(team)

    def on_a_loop(step: str) -> bool:
        return any(step in graph.distances(edge.target) for edge in graph.leaving(step))

    return sum(team.max_cycles if on_a_loop(step.id) else 1 for step in graph.of_kind(AgentStep))
