"""The most that a run of a team can take before a person is asked for more cycles. Named teams must be in place."""

from teamrun.domain.graph import Graph
from teamrun.domain.team import AgentStep, Keep, Team, TeamStep, teams_within


def most_steps(team: Team, *, all_repeat: bool = False) -> int:
    """Agent steps entered: all the cycles of each one that is on a loop or has a check, and each other one once.

    Items that a step lists as it runs are not counted: see `most_steps_per_item`.
    """
    graph = Graph(team)

    def entries(step: AgentStep | TeamStep) -> int:
        advisory = isinstance(step, AgentStep) and step.own_check and step.own_check.advisory
        gated = isinstance(step, AgentStep) and step.check and not (step.read_only or advisory)
        on_a_loop = any(step.id in graph.distances(edge.target) for edge in graph.leaving(step.id))
        return team.max_cycles if all_repeat or gated or on_a_loop else 1

    def per_entry(step: AgentStep | TeamStep) -> int:
        if isinstance(step, AgentStep):
            return 1
        if step.each is None:
            return most_steps(step.called)
        return most_steps_of_items(step, len(step.each) if isinstance(step.each, list) else 0)

    return sum(entries(step) * per_entry(step) for step in team.nodes if isinstance(step, AgentStep | TeamStep))


def most_steps_of_items(step: TeamStep, count: int) -> int:
    """A merge can send an item back to any of its steps, and a judge chooses again if its choice then fails."""
    each = most_steps(step.called, all_repeat=step.keep is not Keep.NONE)
    return count * each + (max(0, count - 1) if step.keep is Keep.BEST else 0)


def most_steps_per_item(team: Team) -> dict[str, int]:
    """For each step whose items are listed as the run goes, what one more item may take."""
    return {
        place + step.id: most_steps_of_items(step, 2) - most_steps_of_items(step, 1)
        for place, part in teams_within(team)
        for step in part.nodes
        if isinstance(step, TeamStep) and isinstance(step.each, str)
    }
