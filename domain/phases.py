"""Phases: named groups of steps, whose results are gathered together and which can be run alone."""

from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.graph import Graph
from teamrun.domain.team import Edge, EndNode, StartNode, Team
from teamrun.domain.validation.connections import meaning


def phases_of(team: Team) -> list[str]:
    return list(dict.fromkeys(node.phase_name for node in team.work_steps))


def only_phase(team: Team, phase: str) -> Team:
    """The team cut down to one phase, between the start and an end. Earlier steps, approvals too, are left out."""
    if phase not in phases_of(team):
        raise NotFoundError(f'{team.name} has no phase "{phase}". Its phases are: {", ".join(phases_of(team))}.')
    graph = Graph(team)
    start, end = graph.of_kind(StartNode)[0], graph.of_kind(EndNode)[0]
    steps = {n.id: n for n in team.nodes if n.phase_name == phase and not isinstance(n, StartNode | EndNode)}
    before = graph.distances(start.id, avoiding=steps).keys() - steps.keys()
    ways_in = [edge for edge in team.edges if edge.source in before and edge.target in steps]
    heads = list(dict.fromkeys(edge.target for edge in ways_in))
    inside = [
        edge if edge.target in steps else edge.model_copy(update={"target": end.id})
        for edge in team.edges
        if edge.source in steps
    ]
    edges = [Edge(source=start.id, target=head) for head in heads]
    edges += {(edge.source, edge.target, meaning(edge)): edge for edge in inside}.values()
    alone = team.model_copy(update={"nodes": [start, *steps.values(), end], "edges": edges})
    one_way_in = len(heads) == 1 or (len({e.source for e in ways_in}) == 1 and not any(e.when for e in ways_in))
    if not (one_way_in and Graph(alone).distances(start.id).keys() >= steps.keys()):
        raise BadInputError(
            f'The phase "{phase}" cannot run alone: it has no single way in, or other steps lie between its own. '
            "Give those steps the same `phase`, or run the whole team."
        )
    return alone
