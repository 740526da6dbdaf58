"""The run's work as a whole brief shows it, at a cost that does not grow with the run's length."""

from collections.abc import Collection

from teamrun.activities import git
from teamrun.activities.resources import AllOwn, Resources
from teamrun.activities.trails import spans_of_visits, trail_of, unrecorded
from teamrun.domain.landing import Update
from teamrun.domain.run.state import State
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import TakenBack, Trail


def work_so_far(resources: Resources, state: State, now: Snapshot, handed_on_by: Collection[int]) -> git.Work:
    """While every change has been the run's own, only the visits since the last brief are read."""
    run, project = state.run, resources.project(state.run)
    mark = resources.all_own.pop(run, None)
    if mark and _still_holds(resources, state, mark, now):
        since = _trail_since(resources, state, mark, now, handed_on_by)
        if git.own_work(project, since, now).before is since.baseline:
            resources.all_own[run] = AllOwn(mark.baseline, now, max(handed_on_by, default=mark.visit))
            return git.Work(mark.baseline, now, [])
    trail = trail_of(resources, state, now, handed_on_by)
    work = git.own_work(project, trail, now)
    if work.before is state.baseline and not state.groups:  # a parallel step's span is not settled yet
        resources.all_own[run] = AllOwn(work.before, now, max(handed_on_by, default=0))
    return work


def _still_holds(resources: Resources, state: State, mark: AllOwn, now: Snapshot) -> bool:
    is_later = mark.files.root == now.root and mark.files.taken_at <= now.taken_at
    is_moved = any(resources.documents.every(state.run, kind) for kind in (TakenBack, Update))
    return is_later and mark.baseline == state.baseline and not (state.groups or is_moved)


def _trail_since(
    resources: Resources, state: State, mark: AllOwn, now: Snapshot, handed_on_by: Collection[int]
) -> Trail:
    found = list(spans_of_visits(resources, state, now, after_visit=mark.visit))
    spans = [
        span
        for _, span in found
        if span.before.root == now.root and mark.files.taken_at <= span.before.taken_at <= now.taken_at
    ]
    spans += unrecorded(found, spans, [each for each in handed_on_by if each > mark.visit], mark.files, now)
    return Trail(baseline=mark.files, branch=now.branch, spans=spans)
