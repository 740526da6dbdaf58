"""A blocked run is shown with the hand-off that it was stopped on, whose reports only the store has."""

from teamrun.activities.resources import Resources
from teamrun.domain import briefs
from teamrun.domain.report import Report
from teamrun.domain.run.stalls import StallView
from teamrun.domain.run.state import Status
from teamrun.domain.run.visit import Handoff, Phase
from teamrun.domain.text import shorten
from teamrun.store.history.runs import RunDetail

DETAILS_SHOWN = 2000


def _in_words(resources: Resources, run: str, handoff: Handoff) -> str:
    reports = resources.documents.several(run, Report, [source.report or "" for source in handoff.sources])
    short = {
        key: each.model_copy(update={"details": shorten(each.details, DETAILS_SHOWN)}) for key, each in reports.items()
    }
    material = briefs.Material(task="", reports=short)
    return briefs.handed_over(handoff.model_copy(update={"shared_since": None}), material)


def with_last_handoff(resources: Resources, run: RunDetail) -> RunDetail:
    if run.status is not Status.BLOCKED:
        return run
    blocked = {v.step.id: v.incoming for v in resources.state(run.id).visits.values() if v.phase is Phase.BLOCKED}

    def in_full(stall: StallView) -> StallView:
        handoff = blocked.get(stall.step or "")
        return stall.model_copy(update={"detail": _in_words(resources, run.id, handoff)}) if handoff else stall

    stalls = [in_full(stall) for stall in run.stalls]
    return run.model_copy(update={"stalls": stalls, "stalled": next(iter(stalls), None)})
