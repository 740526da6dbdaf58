"""Git's share of a hand-off, done while the completion is still on its way through Temporal.

It is only a head start: whatever is missing here, as after a restart, is done when it is asked for.
"""

import asyncio
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from temporalio import activity

from teamrun.activities import git
from teamrun.activities.resources import RESOURCES, RUNS_CACHED
from teamrun.domain.errors import TeamrunError
from teamrun.domain.snapshot import Snapshot

INLINE_DIFF_BYTES = 12_000
FRESH_SECONDS = 20
"""A completion that takes longer to reach its run is measured anew."""

_snapshots: dict[str, asyncio.Future[Snapshot | None]] = {}


@lru_cache(RUNS_CACHED)
def _diff(root: str, before: str, after: str) -> asyncio.Future[git.Diff]:
    def forget_if_failed(made: asyncio.Future[git.Diff]) -> None:
        if made.exception():
            _diff.cache_clear()

    trees = (Snapshot(root=root, tree=before), Snapshot(root=root, tree=after))
    making = asyncio.get_running_loop().run_in_executor(None, git.diff, Path(root), *trees, INLINE_DIFF_BYTES)
    making.add_done_callback(forget_if_failed)
    return making


def brief_diff(baseline: Snapshot, now: Snapshot) -> asyncio.Future[git.Diff]:
    """Made once, even if it is asked for again while git is at it."""
    return asyncio.shield(_diff(now.root, baseline.tree, now.tree))


def take(completion: str, root: Path | None, baseline: Snapshot | None) -> None:
    def measure() -> Snapshot | None:
        with suppress(TeamrunError):
            return git.snapshot(root) if root else None
        return None

    def compare(_: object) -> None:
        if baseline and not taken.exception() and (snapshot := taken.result()):
            _diff(snapshot.root, baseline.tree, snapshot.tree)

    loop = asyncio.get_running_loop()
    taken = _snapshots[completion] = loop.run_in_executor(None, measure)
    taken.add_done_callback(compare)
    loop.call_later(FRESH_SECONDS, _snapshots.pop, completion)


@activity.defn
async def tree_at_completion(run: str, completion: str) -> Snapshot | None:
    """Stored before it is used: when it is asked for again, the next agent may be at work already."""
    documents = RESOURCES.get().documents
    with suppress(TeamrunError):
        if completion not in _snapshots:
            return documents.find(run, Snapshot, completion)
        if snapshot := await asyncio.shield(_snapshots[completion]):
            documents.put(run, snapshot, completion)
            return snapshot
    return None
