"""Telling a loop that gets somewhere from one that goes round for nothing.

A hand-off *returns* when it leads to a step that was first entered no later than the one that it comes from. It is
compared with the last return to that step, by its flags and by what each step left behind. The words of the step
that sends the work back do not count, since a model never objects twice in the same words.
"""

from teamrun.domain.flags import describe
from teamrun.domain.run.context import Run
from teamrun.domain.run.state import digest
from teamrun.domain.run.visit import Visit


def mark(visit: Visit, *, words: bool = True) -> str:
    """What a visit left behind. One whose files are not known counts as a change."""
    writing = visit.writing if words else ""
    return digest(f"{visit.after.tree} {writing}") if visit.after else str(visit.id)


def _outcome(run: Run, visit: Visit) -> str:
    handoff, marks = visit.incoming, dict[str, str]()
    judges = {source.step for source in handoff.sources} - {visit.step.id}
    for scope in reversed(list(run.state.lineage(visit.scope))):
        marks |= scope.retired | {step: mark(left, words=step not in judges) for step, left in scope.left.items()}
    return digest(f"{describe(dict(sorted(handoff.flags.items())))} {sorted(marks.items())}")


def forget(run: Run) -> None:
    """A person's word is news to a loop, whatever the files say."""
    for scope in run.state.scopes.values():
        scope.returns.clear()


def is_stuck(run: Run, visit: Visit) -> bool:
    step, order = visit.step.id, list(dict.fromkeys(run.path_of(visit.scope)))
    if not (run.team_of(visit.step).block_unchanged_loops and step in order):
        return False
    if not any(source.step in order[order.index(step) :] for source in visit.incoming.sources):
        return False
    returns = run.state.inherited(visit.scope, lambda scope: scope.returns)
    last, returns[step] = returns.get(step), _outcome(run, visit)
    return last == returns[step]
