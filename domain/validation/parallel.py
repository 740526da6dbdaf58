"""Checks of fan-outs: two or more connections with no condition out of one step."""

from teamrun.domain.graph import Graph
from teamrun.domain.team import AgentStep, Edge, Node, Team
from teamrun.domain.templating import AUTO
from teamrun.domain.validation.findings import Code, Findings


def check_fan_outs(team: Team, found: Findings) -> None:
    """Several connections with no condition run at once. Each leads to one agent step, and those to one node."""
    graph = Graph(team)
    for fork in graph.nodes.values():
        # Repeated connections and unknown steps have findings of their own.
        ways = {edge.target: edge for edge in graph.fallbacks(fork.id) if edge.target in graph.nodes}
        if len(ways) > 1:
            _check_branches(fork, list(ways.values()), graph, found)
            _check_shared_tree(fork, [graph.nodes[branch] for branch in ways], found)


def _check_branches(fork: Node, ways: list[Edge], graph: Graph, found: Findings) -> None:
    branches = [way.target for way in ways]
    leads_to: dict[str, str] = {}
    for way in ways:
        if fault := _fault_of_branch(graph.nodes[way.target], graph, branches):
            message = (
                f"{', '.join(branches)} run at once, as their connections have no condition, but {way.target} {fault}, "
                "or add `when` to choose between them."
            )
            found.on_connection(way, Code.INVALID_FAN_OUT, message)
        else:
            leads_to[way.target] = graph.leaving(way.target)[0].target
    if len(set(leads_to.values())) > 1:
        parting = ", ".join(f"{branch} -> {target}" for branch, target in leads_to.items())
        message = f"its parallel steps do not meet ({parting}). Lead them all to one step, such as a join."
        found.on_step(fork, Code.INVALID_FAN_OUT, message)


def _fault_of_branch(branch: Node, graph: Graph, siblings: list[str]) -> str | None:
    leaving = graph.leaving(branch.id)
    if not isinstance(branch, AgentStep):
        return f"is of kind {branch.kind}. Fan out only to agent steps"
    if len(leaving) != 1 or leaving[0].when:
        return "needs exactly one connection, with no condition. Route from the step where they meet"
    if leaving[0].target in siblings:
        return "leads to one of them. Let them meet on another step"
    return None


def _check_shared_tree(fork: Node, branches: list[Node], found: Findings) -> None:
    trees: dict[str | None, list[AgentStep]] = {}
    for node in branches:
        if isinstance(node, AgentStep) and not node.own_worktree and node.worktree != AUTO:
            trees.setdefault(node.worktree, []).append(node)
    for sharing in trees.values():
        writers = [node.id for node in sharing if not node.read_only]
        if len(sharing) > 1 and writers:
            who = "each" if len(writers) == len(sharing) else ", ".join(writers)
            message = (
                f"its parallel steps {', '.join(node.id for node in sharing)} share the working tree while "
                f"{who} may write. Make them read-only, give each a worktree, or run them in turn."
            )
            found.on_step(fork, Code.SHARED_TREE, message)
