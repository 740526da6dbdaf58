"""What a team step hands on once all its items have closed."""

from functools import partial

from teamrun.domain import rejections
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.flow import calls, parallel
from teamrun.domain.run.splits import Fate, Split
from teamrun.domain.run.visit import Handoff, Source, StepStatus, Visit
from teamrun.domain.team import Keep


def _failure(visit: Visit, split: Split) -> str:
    if split.whole and not split.whole.executed.passed:
        return f"`{split.whole.command}` fails on the merged items."
    failed = split.with_fate(Fate.FAILED)
    if visit.team_step.is_race:
        return "No item passed." if failed and not split.winner else ""
    return f"Failed: {listing(failed)}." if failed else ""


def summary(visit: Visit, split: Split) -> str:
    step, kept, dropped = visit.team_step, split.with_fate(Fate.KEPT), split.with_fate(Fate.DROPPED)
    if step.is_race and split.winner:
        done, dropped = f"Of {len(split.items)} attempts, the work of {split.winner} was taken.", []
    else:
        done = f"{len(kept)} of {len(split.items)} items {'are done' if step.keep is Keep.NONE else 'were merged'}."
    return " ".join(filter(None, [done, _failure(visit, split), f"Dropped: {listing(dropped)}." * bool(dropped)]))


def complete(run: Run, visit: Visit, split: Split) -> None:
    step, graph, failed = visit.team_step, run.graph.around(visit.step.id), bool(_failure(visit, split))
    sends_back = partial(rejections.sends_back, graph, step.id)
    handoff = parallel.merge([Handoff(flags=flags) for flags in split.flags], sends_back)
    # One item's word must not stand for another that gave none.
    handoff.flags = {name: value for name, value in handoff.flags.items() if all(name in each for each in split.flags)}
    if (check := step.merge_check) and not check.advisory:
        handoff.flags[check.flag] = True
    own = Source(
        visit=visit.id,
        step=step.id,
        role=run.label(step),
        summary=summary(visit, split),
        report=split.report,
        check=split.whole,
        status=StepStatus.FAILED if failed else StepStatus.COMPLETED,
    )
    handoff.sources, handoff.risks = [own], [*handoff.risks, *split.risks]
    handoff.flags = {} if failed else handoff.flags
    split.files = None
    calls.complete(run, visit, handoff, own)
