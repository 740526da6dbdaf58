"""The flags that a step is expected to report, and the refusal of those that would route by accident."""

from teamrun.domain.flags import CHECK_TIMED_OUT, NEEDS_INPUT, Flags, skeleton, spell
from teamrun.domain.routing import tested_flags
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import Edge, NodeKind


def _meeting_edges(run: Run, visit: Visit) -> list[Edge]:
    """The connections that will route on this branch's flags once they are merged."""
    meeting = run.state.forks[visit.branch.fork].meeting if visit.branch else None
    arrives = any(edge.target == meeting for edge in run.graph.leaving(visit.step.id))
    return run.graph.leaving(meeting) if meeting and arrives and run.graph.nodes[meeting].kind is NodeKind.JOIN else []


def _onward_edges(run: Run, visit: Visit) -> list[Edge]:
    """The connections that test this step's flags after a wait or a join has passed them through."""
    edges: list[Edge] = []
    ahead, seen = [visit.step.id], {visit.step.id}
    while ahead:
        for edge in run.graph.leaving(ahead.pop()):
            if edge.target not in seen and run.graph.nodes[edge.target].kind in {NodeKind.WAIT, NodeKind.JOIN}:
                seen.add(edge.target)
                ahead.append(edge.target)
                edges += run.graph.leaving(edge.target)
    return edges


def _check_flags(visit: Visit) -> set[str]:
    return {visit.step.check.flag} if visit.step.check else set()


def expected_flags(run: Run, visit: Visit) -> dict[str, list[str]]:
    """The flags that are the agent's to report, each with the values that connections test."""
    edges = run.graph.leaving(visit.step.id) + _meeting_edges(run, visit)
    heads = run.state.forks[visit.branch.fork].heads if visit.branch else []
    checks = (run.graph.nodes[head].check for head in heads if head in run.graph.nodes)
    not_the_agents = {CHECK_TIMED_OUT, NEEDS_INPUT, *_check_flags(visit), *(check.flag for check in checks if check)}
    return {
        flag: sorted({spell(term.equals) for edge in edges for term in edge.when if term.flag == flag})
        for flag in tested_flags(edges)
        if flag not in not_the_agents
    }


def refuse_misspelt(run: Run, visit: Visit, flags: Flags) -> None:
    tested = [*tested_flags(run.graph.leaving(visit.step.id) + _onward_edges(run, visit)), NEEDS_INPUT]
    by_skeleton = {skeleton(flag): flag for flag in tested}
    for name in flags:
        if name not in tested and (meant := by_skeleton.get(skeleton(name))):
            raise RefusedError(f'The flag "{name}" is spelled "{meant}" here. Send it again under that name.')


def refuse_unnamed(run: Run, visit: Visit, flags: Flags) -> None:
    """Silence may take a fallback, but never counts at a meeting, where a sibling's word would stand for it."""
    expected = expected_flags(run, visit)
    must_name = not run.graph.fallbacks(visit.step.id) or _meeting_edges(run, visit)
    if expected and must_name and not expected.keys() & flags.keys():
        raise RefusedError(f"The next step depends on flags, and none was named. Set {' or '.join(expected)} in flags.")
