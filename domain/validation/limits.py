"""How large a graph may be."""

from teamrun.domain.graph import Graph
from teamrun.domain.team import Team
from teamrun.domain.team_parts import MAX_CONNECTIONS, MAX_STEPS, MAX_WAYS_OUT
from teamrun.domain.validation.findings import Code, Findings


def check_size(team: Team, found: Findings) -> None:
    for key, noun, count, limit in (
        ("nodes", "steps", len(team.nodes), MAX_STEPS),
        ("edges", "connections", len(team.edges), MAX_CONNECTIONS),
    ):
        if count > limit:
            found.on_team(Code.TOO_LARGE, f"The team has {count} {noun}; the limit is {limit}. Split it.", key)
    graph = Graph(team)
    for node in graph.nodes.values():
        if (count := len(graph.leaving(node.id))) > MAX_WAYS_OUT:
            found.on_step(node, Code.TOO_LARGE, f"{count} connections leave it; the limit is {MAX_WAYS_OUT}.")
