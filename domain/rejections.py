"""Rejections are the connections that send work back. The graph alone tells them from those of a pass.

A flag's name says nothing: `approved: false` and `bugsFound: true` are the same verdict.
"""

from teamrun.domain.flags import FlagValue, spell
from teamrun.domain.graph import Graph
from teamrun.domain.team import Edge, EndNode, JoinNode, StartNode


def rejections(graph: Graph, node: str) -> list[Edge]:
    """The connections out of a node that lead back to it; failing those, to a failed end; failing those, on a detour.

    A detour comes to an end only by way of where the node's other connections lead.
    """
    edges, depth = graph.leaving(node), graph.distances(graph.of_kind(StartNode)[0].id)
    good_ends = {end.id for end in graph.of_kind(EndNode) if not end.failed}

    def ends_only_through(edge: Edge, gates: set[str]) -> bool:
        return not (graph.distances(edge.target, avoiding=gates).keys() - gates) & good_ends

    def leads_back(edge: Edge) -> bool:
        earlier = depth.get(edge.target, 0) < depth.get(node, 0)
        return node in graph.distances(edge.target) and (earlier or ends_only_through(edge, {node}))

    def is_detour(edge: Edge) -> bool:
        others = {other.target for other in edges} - {edge.target}
        return bool(others) and all(ends_only_through(edge, {other}) for other in others)

    tests = (leads_back, lambda edge: ends_only_through(edge, set()), is_detour)
    return next(filter(None, ([edge for edge in edges if test(edge)] for test in tests)), [])


def rejection_targets(graph: Graph, node: str) -> list[str]:
    """Where work goes that has failed: one node, the heads of a fan-out, or nowhere."""
    edges = rejections(graph, node)
    fallbacks = graph.fallbacks(node)
    if fallbacks and all(edge in edges for edge in fallbacks):
        return [edge.target for edge in fallbacks]
    return [edge.target for edge in edges if edge.when][:1]


def deciding_node(graph: Graph, meeting: str) -> str:
    """The node that routes on what meets there: the meeting, or a join or wait step further on."""
    seen = {meeting}
    while (
        isinstance(graph.nodes[meeting], JoinNode) and len(edges := graph.leaving(meeting)) == 1 and not edges[0].when
    ):
        if edges[0].target in seen or not graph.nodes[edges[0].target].passes_flags:
            break
        seen.add(meeting := edges[0].target)
    return meeting


def sends_back(graph: Graph, node: str, flag: str, value: FlagValue) -> bool:
    """Whether a flag's value takes a rejection: one tests it, or the fallback is one and no pass tests it."""
    back = rejections(graph, node)
    tests = [(edge, term) for edge in graph.leaving(node) for term in edge.when if term.flag == flag]
    taken = [edge for edge, term in tests if spell(term.equals) == spell(value)] or graph.fallbacks(node)
    return bool(tests and taken) and all(edge in back for edge in taken)
