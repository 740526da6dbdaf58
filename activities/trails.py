"""Reads a run's spans from its history, for all that shows, commits or undoes its work."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.resources import Resources
from teamrun.domain.errors import TeamrunError
from teamrun.domain.landing import Update
from teamrun.domain.run.commands import Command
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.state import State
from teamrun.domain.run.visit import Phase, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.spans import Rest, Span, TakenBack, Trail, without_rests
from teamrun.domain.team import AgentStep

RECORD_SECONDS = 30


async def recorded_state(resources: Resources, command: Command) -> State:
    """Once the history, which trails the run, has all that came before the command."""
    try:
        async with asyncio.timeout(RECORD_SECONDS):
            while (state := resources.runs.state(command.run)).counter < int(command.key):
                await resources.feed.next(command.run)
    except TimeoutError:
        raise TeamrunError(
            "The run's history is not up to date, so its work cannot be told from other changes. "
            "See `teamrun status`, then try again."
        ) from None
    return state


def files_now(resources: Resources, run: str, root: str | None) -> Snapshot | None:
    """Of a closed run, as they were when it closed. None for a checkout that is gone."""
    if (at_close := resources.documents.find(run, Snapshot)) and at_close.root == root:
        return at_close
    with suppress(git.WorkspaceMissingError):
        return git.snapshot(Path(root)) if root else None
    return None


def spans_of_visits(
    resources: Resources, state: State, now: Snapshot, after_visit: int = 0
) -> Iterator[tuple[Visit, Span]]:
    """In every workspace. A visit that is under way where `now` was taken ends then."""
    documents, visits = resources.documents, resources.runs.visits(state.run, after=after_visit)
    restored = {each.visit for each in documents.every(state.run, TakenBack) if each.is_restore and each.is_done}
    rests, end = documents.every(state.run, Rest), documents.find(state.run, Snapshot) or now
    for place, visit in enumerate(visits):
        if visit.before and (after := visit.after or _end_of(visit, visits[place + 1 :], end)):
            undone = state.is_undone(visit) or visit.id in restored
            read_only = isinstance(visit.step, AgentStep) and visit.step.read_only
            after = visit.before if visit.changed_nothing else after
            span = Span(before=visit.before, after=after, read_only=read_only, undone=undone)
            for piece in without_rests(span, (rest for rest in rests if rest.visit == visit.id)):
                yield visit, piece


def _end_of(visit: Visit, later: Sequence[Visit], now: Snapshot) -> Snapshot | None:
    """0.2 kept no end for a visit that was cut short, so the next one's start stands in."""
    is_from_then = visit.before and not visit.before.taken_at and visit.phase is Phase.LEFT
    starts = [each.before for each in later if is_from_then and each.before != visit.before]
    return next((each for each in (*starts, now) if each and each.root == visit.root), None)


def latest_update(resources: Resources, run: str, until: float) -> Update | None:
    updates = (each for each in resources.documents.every(run, Update) if each.at <= until)
    return max(updates, key=lambda each: each.at, default=None)


def trail_of(resources: Resources, state: State, now: Snapshot, handed_on_by: Collection[int] = ()) -> Trail:
    """`handed_on_by` are visits that have ended by `now`, though the record may not have them yet."""
    if not (baseline := state.baseline):
        raise TeamrunError("The run has no workspace yet, so it has done no work.")
    found = list(spans_of_visits(resources, state, now))
    # A fork has its source's baseline, and worktrees lie side by side.
    is_new = bool(state.worktree and Path(state.worktree.path).parent == Path(baseline.root).parent)
    if (update := latest_update(resources, state.run, now.taken_at)) and state.worktree:
        # The other side's changes now lie between and among the run's, and all that differs from it is the run's.
        spans = [
            Span(before=update.baseline, after=now),
            *(span for _, span in found if span.undone and span.after.taken_at < now.taken_at),
        ]
        return Trail(baseline=update.baseline, branch=state.worktree.branch, spans=spans, begins_with_set_up=is_new)
    home = {baseline.root, state.workspace, state.worktree and state.worktree.path}
    home |= {span.after.root for _, span in found if span.before.root != span.after.root}
    reversals = (span for each in resources.documents.every(state.run, TakenBack) for span in each.done)
    spans = [span for span in (*(span for _, span in found), *reversals) if span.before.root in home]
    if now.root not in home:
        spans = _with_step_apart(spans, found, now)
    spans = [*_inherited_spans(resources, state, now), *(s for s in spans if s.before.taken_at <= now.taken_at)]
    spans += unrecorded(found, spans, handed_on_by, baseline, now)
    return Trail(baseline=baseline, branch=_branch(state, baseline, spans, now), spans=spans, begins_with_set_up=is_new)


def unrecorded(
    found: list[tuple[Visit, Span]], spans: list[Span], handed_on_by: Collection[int], start: Snapshot, now: Snapshot
) -> list[Span]:
    """The record trails a quick run by a step or two, and all that follows its last entry is then theirs."""
    if max(handed_on_by, default=0) <= max((visit.id for visit, _ in found), default=0):
        return []
    return [Span(before=max((span.after for span in spans), key=lambda each: each.taken_at, default=start), after=now)]


def _with_step_apart(spans: list[Span], found: list[tuple[Visit, Span]], now: Snapshot) -> list[Span]:
    """A step's own checkout holds the run's work up to its last refresh, and then what was done there."""
    here = [(visit, span) for visit, span in found if span.before.root == now.root]
    since = max((visit.before.taken_at for visit, _ in here if visit.before and visit.step.works_apart), default=0)
    until = since or now.taken_at
    return [
        *(span for span in spans if span.after.taken_at <= until),
        *(span for _, span in here if span.before.taken_at >= since),
    ]


def _branch(state: State, baseline: Snapshot, spans: list[Span], now: Snapshot) -> str | None:
    if state.worktree and state.worktree.path == now.root:
        return state.worktree.branch
    seen = (baseline, *(span.after for span in spans), now)
    return next(each.branch for each in seen if each.root == now.root)


def _inherited_spans(resources: Resources, state: State, now: Snapshot) -> list[Span]:
    """What a fork or a follow-up took over from its source, or a ticket's run from the ticket's earlier ones."""
    inputs = resources.inputs(state.run)
    if (inputs.fork_of or inputs.follows) and (forked := resources.documents.find(state.run, Trail)):
        return forked.spans
    if not (state.baseline and state.worktree and (inputs.fork_of or inputs.follows or inputs.ticket)):
        return []
    first = next((visit.checkpoint for visit in resources.runs.visits(state.run) if visit.checkpoint), now)
    return [Span(before=state.baseline, after=first)]


def all_in_worktree(resources: Resources, state: State, trail: Trail, now: Snapshot) -> Trail:
    """As if the run had been at work all the time since it got its worktree."""
    inherited = _inherited_spans(resources, state, now)
    start = resources.inputs(state.run).fork_of or (inherited[-1].after if inherited else trail.baseline)
    return trail.model_copy(update={"spans": [*inherited, Span(before=start, after=now)]})


async def inherit(resources: Resources, fork: str, source: State, checkpoint: Checkpoint) -> None:
    """Keeps the source's spans with the fork, since the source may yet be rewound."""
    if (files := checkpoint.files) and files.taken_at:
        as_then = source.model_copy(update={"undone": checkpoint.undone})
        trail = await asyncio.to_thread(trail_of, resources, as_then, files)
        ends = ((span, min(span.after, files, key=lambda each: each.taken_at)) for span in trail.spans)
        trail.spans = [span.model_copy(update={"after": end}) for span, end in ends]
        resources.documents.put(fork, trail)


def work_of(resources: Resources, state: State, now: Snapshot, handed_on_by: Collection[int] = ()) -> git.Work:
    return git.own_work(resources.project(state.run), trail_of(resources, state, now, handed_on_by), now)


def work_of_visit(resources: Resources, state: State, visit: Visit, before: Snapshot, now: Snapshot) -> git.Work:
    """Also of one that was undone."""
    spans = [span for each, span in spans_of_visits(resources, state, now) if each.id == visit.id]
    spans = [span.model_copy(update={"undone": False}) for span in spans] or [Span(before=before, after=now)]
    trail = Trail(baseline=before, branch=before.branch, spans=spans)
    return git.own_work(resources.project(state.run), trail, spans[-1].after)


def work_of_merges(resources: Resources, state: State, spans: list[Span]) -> git.Work:
    trail = Trail(baseline=spans[0].before, branch=spans[0].before.branch, spans=spans)
    return git.own_work(resources.project(state.run), trail, spans[-1].after)


def has_uncommitted_work(resources: Resources, run: str, root: Path) -> bool:
    state = resources.state(run)
    is_there = state.baseline and state.workspace == str(root) and root.is_dir()
    now = files_now(resources, run, state.workspace) if is_there else None
    return now is not None and git.has_uncommitted_work(root, trail_of(resources, state, now), now)


def still_uncommitted(resources: Resources, run: str, root: Path) -> Trail | None:
    """The work that a closed run left uncommitted in `root`, unless a person has committed it since."""
    if not (has_uncommitted_work(resources, run, root) and (last := files_now(resources, run, str(root)))):
        return None
    trail = trail_of(resources, resources.state(run), last)
    return trail if git.has_uncommitted_work(root, trail, git.snapshot(root)) else None
