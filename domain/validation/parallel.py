"""Checks of fan-outs: two or more connections with no condition out of one step."""

from collections import defaultdict
from itertools import combinations

from teamrun.domain.graph import Graph
from teamrun.domain.team import AgentStep, EndNode, JoinNode, Keep, Node, StartNode, Team, TeamStep, WaitStep
from teamrun.domain.templating import AUTO
from teamrun.domain.validation.findings import Code, Findings
from teamrun.domain.validation.naming import mention, mention_all

NAMES_SHOWN = 10


def check_fan_outs(team: Team, found: Findings) -> None:
    """Several connections with no condition run at once, each into a branch of any steps, loops and fan-outs.

    No two branches share a step, and the only way out of any is to the step where all meet.
    """
    graph = Graph(team)
    for fork in graph.nodes.values():
        if graph.heads(fork.id) and _check_shape(fork, graph, found):
            _check_shared_tree(fork, graph, found)
            _check_throwaway_branches(fork, graph, found)


def _check_shape(fork: Node, graph: Graph, found: Findings) -> bool:
    meeting, branches = graph.meeting_node(fork.id), graph.branches(fork.id)
    at_once = f"{mention_all(branches)} run at once, as their connections from {mention(fork.id)} have no condition"
    if not meeting:
        message = f"{at_once}, but never meet. Lead them all to one step, such as a join, or add `when` to choose one."
        found.on_step(fork, Code.INVALID_FAN_OUT, message)
    elif meeting in branches:
        way = next(edge for edge in graph.fallbacks(fork.id) if edge.target == meeting)
        remedy = "Remove this connection, or add `when` to choose one."
        message = f"{at_once}, but the others lead to {mention(meeting)}. {remedy}"
        found.on_connection(way, Code.INVALID_FAN_OUT, message)
    else:
        return not (_has_other_way_out(fork, graph, found, at_once) or _shares_a_step(fork, graph, found, at_once))
    return False


def _has_other_way_out(fork: Node, graph: Graph, found: Findings, at_once: str) -> bool:
    meeting = graph.meeting_node(fork.id) or ""
    can_meet = graph.leading_to([meeting], avoiding={fork.id})
    bounds = {fork.id, *(end.id for end in graph.of_kind(EndNode))} - {meeting}
    escapes = graph.leading_to(bounds, avoiding={meeting})
    for head, branch in graph.branches(fork.id).items():
        for edge in (edge for step in branch if step in can_meet for edge in graph.leaving(step)):
            if edge.target in escapes and edge.target not in can_meet:
                message = (
                    f"{at_once}, and meet at {mention(meeting)}. This is a second way out of the branch of "
                    f"{mention(head)}. Lead it to {mention(meeting)}, and route from there on the flag."
                )
                found.on_connection(edge, Code.INVALID_FAN_OUT, message)
                return True
    return False


def _shares_a_step(fork: Node, graph: Graph, found: Findings, at_once: str) -> bool:
    for (one, its), (other, theirs) in combinations(graph.branches(fork.id).items(), 2):
        if shared := next(filter(set(theirs).__contains__, its), None):
            message = (
                f"{at_once}, and meet at {mention(graph.meeting_node(fork.id))}. Before that, both {mention(one)} "
                f"and {mention(other)} lead to {mention(shared)}, which would run twice. "
                "Give each its own step, or fan out to those two from a join."
            )
            found.on_step(fork, Code.INVALID_FAN_OUT, message)
            return True
    return False


def _places(graph: Graph, branch: list[str]) -> dict[str, str | None]:
    """Where each step of a branch works: None is the tree that the branch was handed."""

    def own(step: Node) -> str:
        named = isinstance(step, AgentStep) and step.worktree not in {None, AUTO} and step.worktree
        return named or f"of {step.id}"

    places: dict[str, str | None] = dict.fromkeys(branch)
    inner = (each for node in branch for each in graph.branches(node).values())
    for steps in (branch, *inner):  # the outer ones first
        if steps and (head := graph.nodes[steps[0]]).works_apart:
            places |= dict.fromkeys(steps, own(head))
    return places | {node: own(graph.nodes[node]) for node in branch if graph.nodes[node].works_apart}


def _check_shared_tree(fork: Node, graph: Graph, found: Findings) -> None:
    """A command counts as no writer: most only build or test, and none can be made read-only."""
    trees: dict[str | None, dict[str, str]] = defaultdict(dict)
    for head, branch in graph.branches(fork.id).items():
        for step, place in _places(graph, branch).items():
            if not isinstance(graph.nodes[step], StartNode | JoinNode | WaitStep | EndNode):
                trees[place][step] = head
    for sharing in trees.values():
        writers = [step for step in sharing if _writes(graph.nodes[step])]
        if writers and len(set(sharing.values())) > 1:
            who = "each" if len(writers) == len(sharing) else mention_all(writers[:NAMES_SHOWN])
            message = (
                f"its parallel steps {mention_all(list(sharing)[:NAMES_SHOWN])} share the working tree while "
                f"{who} may write. Make them read-only, give each branch a worktree, or run them in turn."
            )
            found.on_step(fork, Code.SHARED_TREE, message)


def _writes(step: Node) -> bool:
    if isinstance(step, TeamStep):
        inner = step.team.nodes if isinstance(step.team, Team) else None
        return step.keep is not Keep.NONE if step.splits else inner is None or any(map(_writes, inner))
    return isinstance(step, AgentStep) and not step.read_only


def _check_throwaway_branches(fork: Node, graph: Graph, found: Findings) -> None:
    for head, branch in graph.branches(fork.id).items():
        if isinstance(first := graph.nodes[head], AgentStep) and first.own_worktree:
            for step in (graph.nodes[node] for node in branch):
                if isinstance(step, AgentStep) and not (step.read_only or step.works_apart):
                    message = (
                        f"its branch works in the throwaway checkout of {mention(head)}, so nothing that it writes is "
                        f"kept. Make it read-only, or give {mention(head)} `worktree` in place of `ownWorktree`."
                    )
                    found.on_step(step, Code.NO_EFFECT, message)
