"""Checks of what each connection joins, and of connections that repeat one another."""

from collections.abc import Hashable

from teamrun.domain.flags import spell
from teamrun.domain.graph import Graph
from teamrun.domain.suggestions import suggest
from teamrun.domain.team import Edge, Team
from teamrun.domain.team_parts import NodeKind
from teamrun.domain.validation.findings import Code, Findings
from teamrun.domain.validation.naming import mention


def check_connections(team: Team, found: Findings) -> None:
    graph = Graph(team)
    first_with_id: dict[str, Edge] = {}
    targets: dict[tuple[str, Hashable], list[str]] = {}
    for edge in team.edges:
        _check_ends(edge, graph, found)
        if edge.id and first_with_id.setdefault(edge.id, edge) is not edge:
            message = f"an earlier connection has the id '{edge.id}'. Rename one."
            found.on_connection(edge, Code.DUPLICATE_ID, message, "id")
        earlier = targets.setdefault((edge.source, meaning(edge)), [])
        if edge.target in earlier:
            found.on_connection(edge, Code.DUPLICATE_CONNECTION, "it repeats an earlier connection. Remove one.")
        elif earlier and edge.when:
            message = (
                f"the connection to {mention(earlier[0])} has the same condition, {edge.condition}, and only "
                "one is taken. Change one; to run both steps at once, lead to a join and fan out from there."
            )
            found.on_connection(edge, Code.SAME_CONDITION, message, "when")
        earlier.append(edge.target)


def meaning(edge: Edge) -> Hashable:
    """Equal for conditions that differ only in how they are written."""
    terms = frozenset((term.flag, spell(term.equals)) for term in edge.when)
    return terms, edge.match if len(terms) > 1 else "all"


def _check_ends(edge: Edge, graph: Graph, found: Findings) -> None:
    for key, step, barred, code, message in (
        ("from", edge.source, NodeKind.END, Code.OUT_OF_END, "nothing leaves an end. Remove the connection."),
        ("to", edge.target, NodeKind.START, Code.INTO_START, "nothing returns to the start. Lead to the first step."),
    ):
        if step not in graph.nodes:
            unknown = f"there is no step {step!r}. {suggest(step, graph.nodes)}"
            found.on_connection(edge, Code.UNKNOWN_STEP, unknown, key)
        elif graph.nodes[step].kind is barred:
            found.on_connection(edge, code, message, key)
