"""The flags that a step is expected to report, and the refusal of those that would route by accident."""

from collections.abc import Collection

from teamrun.domain import rejections
from teamrun.domain.addresses import links_to, place_of
from teamrun.domain.flags import CHECK_TIMED_OUT, NEEDS_INPUT, Flags, skeleton, spell
from teamrun.domain.routing import route, tested_flags
from teamrun.domain.run.commands import Attempt
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import AgentStep, Edge, WaitStep
from teamrun.domain.team_parts import NodeKind


def cut_off(visit: Visit, flags: Flags) -> bool:
    """Its check measured nothing, and no person has given a result in its place."""
    return visit.check is not None and not visit.check.advisory and flags.get(CHECK_TIMED_OUT) is True


def is_sent_back(run: Run, visit: Visit, flags: Flags) -> bool:
    """Its check is red, and no connection decides what that means."""
    check, edges = visit.wanted_check, run.graph.leaving(visit.step.id)
    tested = tested_flags(edges + _edges_beyond(run, edges, {NodeKind.WAIT, NodeKind.JOIN}))
    return bool(
        check and visit.check and visit.check.is_red and check.flag not in tested and flags.get(check.flag) is not True
    )


def ways_out(run: Run, visit: Visit, flags: Flags, *, overruled: bool = False) -> list[str]:
    edges = run.graph.leaving(visit.step.id)
    failed = visit.outgoing and visit.outgoing.has_failure and not isinstance(visit.step, WaitStep)
    if failed and not (overruled or visit.overruled) and any(edge.when for edge in edges):
        return rejections.rejection_targets(run.graph.around(visit.step.id), visit.step.id)
    if is_sent_back(run, visit, flags):
        return [visit.step.id] if isinstance(visit.step, AgentStep) and not visit.step.read_only else []
    if cut_off(visit, flags):  # it takes neither the pass nor the fail route
        edges = [edge for edge in edges if CHECK_TIMED_OUT in tested_flags([edge])]
    return [edge.target for edge in route(edges, flags)]


def _edges_beyond(run: Run, edges: list[Edge], kinds: set[NodeKind], nodes: Collection[str] = ()) -> list[Edge]:
    """The connections that follow these, by way of nodes that pass flags through: those of the kinds, and `nodes`."""
    beyond: list[Edge] = []
    ahead, seen = list(edges), set()
    while ahead:
        if (node := ahead.pop().target) not in seen and (run.graph.nodes[node].kind in kinds or node in nodes):
            seen.add(node)
            ahead += run.graph.leaving(node)
            beyond += run.graph.leaving(node)
    return beyond


def _meeting_edges(run: Run, visit: Visit, onward: list[Edge]) -> list[Edge]:
    """The connections that will route on this step's flags at a meeting, whether or not it has siblings this time.

    The flags that a wait step tests are the person's to set, unless branches meet there.
    """
    graph = run.graph.around(visit.step.id)
    passed_on = any(graph.nodes[edge.target].passes_flags for edge in onward)
    if not (forks := graph.forks_around(visit.step.id) if passed_on else []):
        return _edges_beyond(run, [edge for edge in onward if not edge.when], {NodeKind.JOIN})
    within = {node for fork in forks for branch in graph.branches(fork).values() for node in branch}
    plain = {node for node in within if not tested_flags(graph.leaving(node))}
    passing = plain | {graph.meeting_node(fork) for fork in forks}
    return _edges_beyond(
        run, onward, {NodeKind.JOIN}, [wait.id for wait in graph.of_kind(WaitStep) if wait.id in passing]
    )


def _callers_edges(run: Run, step: str) -> list[Edge]:
    """The connections out of the team step, where this one's flags are the last of the team that it calls."""
    if not (links := "/" in step and links_to(run.state.team, place_of(step))):
        return []
    edges, caller = run.graph.leaving(step), links[-1].address
    ahead = edges + _edges_beyond(run, edges, {NodeKind.WAIT, NodeKind.JOIN})
    if not any(run.graph.nodes[edge.target].kind is NodeKind.END for edge in ahead):
        return []
    own = links[-1].step.merge_check
    edges = [edge for edge in run.graph.leaving(caller) if not (own and tested_flags([edge]) == [own.flag])]
    return edges + _callers_edges(run, caller)


def _check_flags(visit: Visit) -> set[str]:
    return {visit.wanted_check.flag} if visit.wanted_check else set()


def expected_flags(run: Run, visit: Visit) -> dict[str, list[str]]:
    """The flags that are the agent's to report, each with the values that connections test."""
    leaving = run.graph.leaving(visit.step.id)
    if attempts := run.attempts(visit):
        return {Attempt.FLAG: [attempt.id for attempt in attempts]}
    edges = leaving + _meeting_edges(run, visit, leaving) + _callers_edges(run, visit.step.id)
    checks = (step.own_check for steps in run.parallel_steps(visit.scope).values() for step in steps)
    not_the_agents = {CHECK_TIMED_OUT, NEEDS_INPUT, *_check_flags(visit), *(check.flag for check in checks if check)}
    return {
        flag: sorted({spell(term.equals) for edge in edges for term in edge.when if term.flag == flag})
        for flag in tested_flags(edges)
        if flag not in not_the_agents
    }


def refuse_misspelt(run: Run, visit: Visit, flags: Flags) -> None:
    edges = run.graph.leaving(visit.step.id)
    edges = edges + _edges_beyond(run, edges, {NodeKind.WAIT, NodeKind.JOIN}) + _callers_edges(run, visit.step.id)
    tested = [*tested_flags(edges), NEEDS_INPUT]
    by_skeleton = {skeleton(flag): flag for flag in tested}
    for name in flags:
        if name not in tested and (meant := by_skeleton.get(skeleton(name))):
            raise RefusedError(f'The flag "{name}" is spelled "{meant}" here. Send it again under that name.')


def unnamed(run: Run, visit: Visit, flags: Flags) -> list[str]:
    """The flags of which it must yet name one.

    Silence may take a fallback, but never counts at a meeting, where a sibling's word would stand for it.
    """
    expected, leaving = expected_flags(run, visit), run.graph.leaving(visit.step.id)
    if not (run.graph.fallbacks(visit.step.id) or expected.keys() & flags.keys()):
        return list(expected)
    taken = route(leaving, flags | dict.fromkeys(_check_flags(visit), True))
    at_meeting = [flag for flag in tested_flags(_meeting_edges(run, visit, taken)) if flag in expected]
    return [] if flags.keys() & at_meeting else at_meeting


def refuse_unnamed(run: Run, visit: Visit, flags: Flags) -> None:
    if expected := unnamed(run, visit, flags):
        raise RefusedError(f"The next step depends on flags, and none was named. Set {' or '.join(expected)} in flags.")
