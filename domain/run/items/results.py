"""What the result of each command of a team step or an item means."""

from teamrun.domain.run import commands as c
from teamrun.domain.run import results as r
from teamrun.domain.run.context import Run
from teamrun.domain.run.items import lifecycle, merging, splitting
from teamrun.domain.run.visit import Visit


def take(run: Run, visit: Visit, command: c.AnyCommand, result: r.AnyResult) -> None:
    match command, result:
        case _, r.CallOpened() as opened:
            splitting.on_opened(run, visit, opened)
        case _, r.ItemCut() as cut:
            lifecycle.on_cut(run, visit, cut)
        case _, r.ItemSaved() as saved:
            lifecycle.on_saved(run, visit, saved)
        case _, r.ItemUpdated() as updated:
            merging.on_brought_in(run, visit, updated)
        case _, r.ItemsCombined() as combined:
            merging.on_combined(run, visit, combined)
        case c.Verify() as asked, r.Verified() as verified:
            merging.on_verified(run, visit, asked, verified)
        case c.SumUp(items=then), r.SummedUp(report=report) if then == run.split(visit).items:
            run.split(visit).report = report
