"""Parallel branches: fanning out, and what they hand on together. That never depends on which came first."""

from collections.abc import Callable
from functools import partial

from teamrun.domain import rejections
from teamrun.domain.flags import Flags, FlagValue, spell
from teamrun.domain.run.context import Run
from teamrun.domain.run.scopes import Group, Scope
from teamrun.domain.run.visit import Handoff, Source, StepStatus
from teamrun.domain.team import Node


def fan_out(run: Run, scope: str, origin: str, heads: list[str]) -> Group:
    meeting = run.graph.around(origin).meeting_node(origin)
    group = Group(id=run.number(), parent=scope, origin=origin, heads=heads, meeting=meeting)
    run.state.groups[group.id] = group
    run.state.scopes |= {branch: Scope(id=branch, group=group.id) for branch in group.branches}
    return group


def open_branch_with(run: Run, step: str) -> str | None:
    """The innermost branch that holds the step, of the fan-outs that have yet to meet."""
    state = run.state
    scopes = (
        scope
        for group in state.groups.values()
        if state.visits_within(group.prefix)
        for scope, head in group.branches.items()
        if step in run.graph.around(group.origin).branches(group.origin).get(head, ())
    )
    return max(scopes, key=len, default=None)


def cut_off_at(run: Run, step: Node, handoff: Handoff) -> Handoff:
    """The outcome of a cancelled branch."""
    summary = "Cancelled before it began, as a parallel step failed."
    source = Source(visit=0, step=step.id, role=run.label(step), summary=summary, status=StepStatus.CANCELLED)
    return handoff.model_copy(update={"sources": [*handoff.sources, source]})


def meet(run: Run, group: Group) -> Handoff:
    """Close the group. A worktree that a branch moved the work to becomes its parent's workspace."""
    state = run.state
    branches = [state.scopes[name] for name in group.branches]
    moved = [state.scopes[name] for name, head in group.branches.items() if not run.graph.nodes[head].works_apart]
    places = list(dict.fromkeys(branch.workspace for branch in moved if branch.workspace))
    graph = run.graph.around(group.origin)
    decides = rejections.deciding_node(graph, group.meeting) if group.meeting else ""
    sends_back = partial(rejections.sends_back, graph, decides)
    handoff = merge([branch.outcome for branch in branches if branch.outcome], sends_back)
    if handoff.has_failure:  # its siblings' word must not stand for a step that gave none
        handoff.flags = {}
    if places:
        parent = state.scopes[group.parent]
        parent.workspace, parent.files = places[0], None
    handoff.risks += [f"Parallel steps moved the work to {places[0]}, and also to {other}." for other in places[1:]]
    state.collapse(group)
    return handoff


def merge(parts: list[Handoff], sends_back: Callable[[str, FlagValue], bool]) -> Handoff:
    """Where parallel steps meet, their flags are merged.

    Where they disagree, the value that sends the work back wins. Failing that, booleans give false and others drop out.
    """
    reported: dict[str, dict[str, FlagValue]] = {}
    for part in parts:
        for name, value in part.flags.items():
            reported.setdefault(name, {}).setdefault(spell(value), value)
    flags: Flags = {}
    conflicts: list[str] = []
    for name, values in reported.items():
        given = [value for _, value in sorted(values.items())]
        if given[1:]:
            booleans = all(isinstance(value, bool) for value in given)
            given = [value for value in given if sends_back(name, value)] or [False] * booleans
            result = f"{spell(given[0])} counts" if given else "it was dropped"
            conflicts.append(f'Parallel steps disagree on the flag "{name}" ({", ".join(values)}), so {result}.')
        if given:
            flags[name] = given[0]
    return Handoff(
        sources=list({(source.visit, source.step): source for part in parts for source in part.sources}.values()),
        flags=flags,
        risks=list(dict.fromkeys([*(risk for part in parts for risk in part.risks), *conflicts])),
        exchanges=list({(e.question, e.answer): e for part in parts for e in part.exchanges}.values()),
        declined=[each for part in parts for each in part.declined],
        answered=any(part.answered for part in parts),
        joins=sorted({join for part in parts for join in part.joins}),
        shared_since=next((part.shared_since for part in parts if part.shared_since), None),
    )
