"""Checks that a run can get from the start to an end."""

from teamrun.domain.graph import Graph
from teamrun.domain.team import EndNode, JoinNode, Node, StartNode, Team
from teamrun.domain.validation.findings import Code, Findings
from teamrun.domain.validation.naming import mention


def check_paths(team: Team, found: Findings) -> None:
    graph = Graph(team)
    starts = graph.of_kind(StartNode)
    ends = {node.id for node in graph.of_kind(EndNode)}
    if not starts:
        found.on_team(Code.NO_START, "The team has no start. Add a step with `kind: start`.", "nodes")
    for extra in starts[1:]:
        found.on_step(extra, Code.SEVERAL_STARTS, f"'{mention(starts[0].id)}' is already the start. Keep one.")
    if not ends:
        found.on_team(Code.NO_END, "The team has no end. Add a step with `kind: end`.", "nodes")
    for node in graph.nodes.values():
        if node.id not in ends and not graph.leaving(node.id):
            found.on_step(node, Code.NO_WAY_OUT, "no connection leaves it. Lead it to the next step or to an end.")
    _check_join_loops(graph, found)
    if starts:
        _check_reach(starts[0], ends, graph, found)


def _check_join_loops(graph: Graph, found: Findings) -> None:
    others = {node.id for node in graph.nodes.values() if not isinstance(node, JoinNode)}
    for join in graph.of_kind(JoinNode):
        onward = graph.distances(join.id, avoiding=others).keys() - others
        if any(edge.target == join.id for step in onward for edge in graph.leaving(step)):
            message = (
                "it is on a loop made only of joins, where a run would spin. Put an agent, command or wait step on it."
            )
            found.on_step(join, Code.JOIN_LOOP, message)


def _check_reach(start: Node, ends: set[str], graph: Graph, found: Findings) -> None:
    reached = graph.distances(start.id)
    can_end = not ends.isdisjoint(reached)
    if ends and not can_end:
        found.on_step(start, Code.NO_PATH, "no path leads from it to an end. Connect the last step to one.")
    # A way that stops short of an end has a finding of its own.
    may_stop = graph.leading_to([*ends, *(name for name in reached if not graph.leaving(name))])
    for node in graph.nodes.values():
        if node.id not in reached:
            if not isinstance(node, StartNode):
                found.on_step(node, Code.UNREACHABLE, "no path leads to it from the start. Connect it or remove it.")
        elif can_end and node.id not in may_stop:
            found.on_step(node, Code.ENDLESS, "a run that gets here can only loop. Add a connection towards an end.")
