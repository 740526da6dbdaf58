"""Telling a loop that gets somewhere from one that goes round for nothing.

A hand-off *returns* when it leads to a step that was first entered no later than the one that it comes from. It is
compared with the last return to that step, by its flags and by what each step left behind. The words of the step
that sends the work back do not count, since a model never objects twice in the same words.
"""

from teamrun.domain.flags import describe
from teamrun.domain.run.context import Run
from teamrun.domain.run.state import digest
from teamrun.domain.run.visit import Handoff, Visit


def mark(visit: Visit, *, words: bool = True) -> str:
    """What a visit left behind. One whose files are not known counts as a change."""
    writing = visit.writing if words else ""
    return digest(f"{visit.after.tree} {writing}") if visit.after else str(visit.id)


def _outcome(run: Run, step: str, handoff: Handoff) -> str:
    judges = {source.step for source in handoff.sources} - {step}
    marks = run.state.retired | {name: mark(visit, words=name not in judges) for name, visit in run.state.left.items()}
    return digest(f"{describe(dict(sorted(handoff.flags.items())))} {sorted(marks.items())}")


def forget(run: Run) -> None:
    """A person's word is news to a loop, whatever the files say."""
    run.state.returns.clear()


def is_stuck(run: Run, step: str, handoff: Handoff) -> bool:
    state = run.state
    order = list(dict.fromkeys(state.path))
    if not (state.team.block_unchanged_loops and step in order):
        return False
    if not any(source.step in order[order.index(step) :] for source in handoff.sources):
        return False
    last, state.returns[step] = state.returns.get(step), _outcome(run, step, handoff)
    return last == state.returns[step]
