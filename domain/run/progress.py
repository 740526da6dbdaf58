"""Telling a loop that gets somewhere from one that goes round for nothing.

A hand-off *returns* when it leads to a step that was first entered no later than the one that it comes from. It is
compared with the last return to that step, by its flags and by what each step left behind. The words of the step
that sends the work back do not count, since a model never objects twice in the same words.
"""

from teamrun.domain.flags import describe
from teamrun.domain.run.context import Run
from teamrun.domain.run.state import digest
from teamrun.domain.run.visit import Handoff


def _outcome(run: Run, step: str, handoff: Handoff) -> str:
    """A visit whose files are not known counts as a change."""
    judges = {source.step for source in handoff.sources} - {step}
    parts = [describe(dict(sorted(handoff.flags.items())))]
    for name, visit in sorted(run.state.left.items()):
        if not visit.after:
            parts.append(str(visit.id))
        else:
            parts += [name, visit.after.tree, "" if name in judges else visit.writing]
    return digest("\n".join(parts))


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
