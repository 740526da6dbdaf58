"""The flags that a step is expected to report, and the refusal of those that would route by accident."""

from teamrun.domain import rejections
from teamrun.domain.flags import CHECK_TIMED_OUT, NEEDS_INPUT, Flags, skeleton, spell
from teamrun.domain.routing import route, tested_flags
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import Edge, NodeKind, WaitStep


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
        return rejections.rejection_targets(run.graph, visit.step.id)
    if is_sent_back(run, visit, flags):
        return [] if visit.agent_step.read_only else [visit.step.id]
    if cut_off(visit, flags):  # it takes neither the pass nor the fail route
        edges = [edge for edge in edges if CHECK_TIMED_OUT in tested_flags([edge])]
    return [edge.target for edge in route(edges, flags)]


def _edges_beyond(run: Run, edges: list[Edge], kinds: set[NodeKind]) -> list[Edge]:
    """The connections that follow these, by way of nodes that pass flags through."""
    beyond: list[Edge] = []
    ahead, seen = list(edges), set()
    while ahead:
        if (node := ahead.pop().target) not in seen and run.graph.nodes[node].kind in kinds:
            seen.add(node)
            ahead += run.graph.leaving(node)
            beyond += run.graph.leaving(node)
    return beyond


def _meeting_edges(run: Run, visit: Visit) -> list[Edge]:
    """The connections that will route on this step's flags at a meeting, whether or not it has siblings this time."""
    onward = run.graph.fallbacks(visit.step.id)
    waits = [edge.target for edge in onward if isinstance(run.graph.nodes[edge.target], WaitStep)]
    if waits and _is_parallel(run, visit.step.id):
        return run.graph.leaving(waits[0])
    return _edges_beyond(run, onward, {NodeKind.JOIN})


def _is_parallel(run: Run, step: str) -> bool:
    """After any other step, the flags that a wait step tests are the person's to set."""
    return any(fan[1:] and step in {edge.target for edge in fan} for fan in map(run.graph.fallbacks, run.graph.nodes))


def _check_flags(visit: Visit) -> set[str]:
    return {visit.wanted_check.flag} if visit.wanted_check else set()


def expected_flags(run: Run, visit: Visit) -> dict[str, list[str]]:
    """The flags that are the agent's to report, each with the values that connections test."""
    edges = run.graph.leaving(visit.step.id) + _meeting_edges(run, visit)
    checks = (step.own_check for steps in run.parallel_steps(visit.scope).values() for step in steps)
    not_the_agents = {CHECK_TIMED_OUT, NEEDS_INPUT, *_check_flags(visit), *(check.flag for check in checks if check)}
    return {
        flag: sorted({spell(term.equals) for edge in edges for term in edge.when if term.flag == flag})
        for flag in tested_flags(edges)
        if flag not in not_the_agents
    }


def refuse_misspelt(run: Run, visit: Visit, flags: Flags) -> None:
    edges = run.graph.leaving(visit.step.id)
    tested = [*tested_flags(edges + _edges_beyond(run, edges, {NodeKind.WAIT, NodeKind.JOIN})), NEEDS_INPUT]
    by_skeleton = {skeleton(flag): flag for flag in tested}
    for name in flags:
        if name not in tested and (meant := by_skeleton.get(skeleton(name))):
            raise RefusedError(f'The flag "{name}" is spelled "{meant}" here. Send it again under that name.')


def unnamed(run: Run, visit: Visit, flags: Flags) -> list[str]:
    """The flags of which it must yet name one.

    Silence may take a fallback, but never counts at a meeting, where a sibling's word would stand for it.
    """
    expected = expected_flags(run, visit)
    must_name = not run.graph.fallbacks(visit.step.id) or _meeting_edges(run, visit)
    return list(expected) if must_name and not expected.keys() & flags.keys() else []


def refuse_unnamed(run: Run, visit: Visit, flags: Flags) -> None:
    if expected := unnamed(run, visit, flags):
        raise RefusedError(f"The next step depends on flags, and none was named. Set {' or '.join(expected)} in flags.")
