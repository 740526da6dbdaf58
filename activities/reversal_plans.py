"""What a rewind, a restore or an undo would do. The same plan is shown to a person and carried out."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.activities.trails import spans_of_visits
from teamrun.activities.workspace import other_run_in
from teamrun.domain.errors import TeamrunError
from teamrun.domain.landing import Discards
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.scopes import Undone
from teamrun.domain.run.state import State
from teamrun.domain.snapshot import Change, Snapshot
from teamrun.domain.spans import Reversal, Span, TakenBack, shared_with


@dataclass
class Plan:
    reversals: list[Reversal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    """Those that a rewind undoes, each with its cycle."""

    def discards(self, workspace: str | None) -> Discards:
        """A file outside the run's workspace has its whole path."""
        found = Discards(steps=self.steps, notes=self.notes)
        for reversal in self.reversals:
            folder = "" if reversal.found.root == workspace else f"{reversal.found.root}/"
            found.files += [Change(status=each.status, path=folder + each.path) for each in reversal.discarded]
            found.large += [folder + path for path in reversal.large]
            found.commits += reversal.commits
        return found


def for_rewind(resources: Resources, state: State, files: list[Snapshot], undone: Undone) -> Plan:
    """`files` are the workspaces as they were at the checkpoint."""
    plan = Plan([_back_to(resources, state, then, undone) for then in files])
    run, every_visit, rewound = Run(state, datetime.now(UTC)), resources.runs.visits(state.run), []
    plan.steps = [
        f"{run.label(visit.step)} (cycle {visit.cycle})"
        for visit in every_visit
        if visit.cycle and undone.covers(visit) and not state.is_undone(visit)
    ]
    visits = [visit for visit in every_visit if visit.keeps_worktree and visit.before]
    reversed_since = {span.before.root for each in _since(resources, state, undone) for span in each.done}
    kept = {
        visit.before.root: visit.before
        for visit in reversed(visits)
        if visit.before and (undone.covers(visit) or visit.before.root in reversed_since)
    }
    for root in sorted(kept.keys() - {then.root for then in files}):
        try:
            if other := other_run_in(resources, state.run, Path(root)):
                plan.notes.append(f"The kept worktree {root} is not rewound: run {other} is at work in it.")
            elif git.snapshot(Path(root)).branch != (branch := kept[root].branch):
                plan.notes.append(f"The kept worktree {root} is not rewound: it is no longer on the branch {branch}.")
            else:
                plan.reversals.append(_back_to(resources, state, kept[root], undone))
                rewound.append(branch or root)
        except git.WorkspaceMissingError:
            plan.notes.append(f"The kept worktree {root} is gone, and its branch stays as it is.")
        except TeamrunError as error:
            plan.notes.append(f"The kept worktree {root} is not rewound: {error}")
    if rewound:
        plan.notes.insert(0, f"Kept worktrees that are rewound too: {listing(rewound)}.")
    return plan


def _since(resources: Resources, state: State, undone: Undone) -> list[TakenBack]:
    """The earlier reversals to take back too, where the checkpoint itself lies in what a rewind has undone."""
    if not any(each.after < undone.after <= each.until for each in state.undone):
        return []
    return [each for each in resources.documents.every(state.run, TakenBack) if each.number > undone.after]


def _back_to(resources: Resources, state: State, then: Snapshot, undone: Undone) -> Reversal:
    now, reversals = git.snapshot(Path(then.root)), _since(resources, state, undone)
    spans = [span for visit, span in spans_of_visits(resources, state, now) if undone.covers(visit)]
    spans = [*(span for span in spans if reversals or not span.undone), *(s for each in reversals for s in each.done)]
    # A parallel step may have begun before the checkpoint, and what was there by then stays.
    spans = [
        span.model_copy(update={"before": then}) if span.before.taken_at < then.taken_at else span
        for span in spans
        if span.before.root == span.after.root == then.root and span.after.taken_at >= then.taken_at
    ]
    if now.branch not in {then.branch, *(span.after.branch for span in spans)}:
        raise TeamrunError(
            f"{now.root} is now on {now.branch or 'a detached head'}, where the run has not worked. Nothing was done. "
            f"Run `git switch {then.branch or f'--detach {then.head}'}` there, then try again."
        )
    return _reversal(resources, state, spans, now)


def for_restore(resources: Resources, state: State, before: Snapshot, after: Snapshot) -> Plan:
    span = Span(before=before, after=after, read_only=True)
    return Plan([_reversal(resources, state, [span], git.snapshot(Path(before.root)), heads=True)])


def for_undoing(restore: TakenBack) -> Plan:
    return Plan([git.reversal_of([span], git.snapshot(Path(span.after.root)), heads=True) for span in restore.done])


def _reversal(resources: Resources, state: State, spans: list[Span], now: Snapshot, *, heads: bool = False) -> Reversal:
    others = map(resources.state, resources.workspaces.shared_with(state.run, now.root))
    theirs = [span for other in others for _, span in spans_of_visits(resources, other, now)]
    shared = shared_with((span for span in spans if not span.undone), theirs)
    return git.reversal_of(spans, now, shared, heads=heads)
