"""Letting go of what nothing can come back to, so that the state of a large team stays within Temporal's limits.

The history has each visit whole. The state keeps only the mark by which `no_progress` compares one cycle with the next.
"""

from collections.abc import Iterator

from teamrun.domain.console import ConsoleState
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import no_progress

VISITS_KEPT = 12
"""The last to leave stay in any case."""


def _still_named(run: Run) -> Iterator[int | None]:
    state = run.state
    yield from (command.visit for command in state.pending.values())
    for agent in state.agents.values():
        yield agent.wrote_late
        if agent.queue or agent.console is not ConsoleState.CLOSED:
            yield agent.briefed
    handoffs = [scope.outcome for scope in state.scopes.values() if scope.outcome]
    handoffs += [handoff for visit in state.visits.values() for handoff in (visit.incoming, visit.outgoing) if handoff]
    for handoff in handoffs:
        yield handoff.asked_by
        yield from (source.visit for source in handoff.sources)


def retire(run: Run) -> None:
    state = run.state
    for scope in state.scopes.values():
        older = sorted(scope.left.values(), key=lambda visit: visit.id)[:-VISITS_KEPT]
        named = set(_still_named(run)) if older else set()
        for visit in older:
            if visit.id not in named and not visit.keeps_worktree:  # the end tells of work that is kept on a branch
                scope.retired[visit.step.id] = no_progress.mark(scope.left.pop(visit.step.id))
    state.keep_groups_of([*state.visits.values(), *state.left])
