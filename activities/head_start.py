"""Git's share of a hand-off, done while the completion is still on its way through Temporal.

It is only a head start: whatever is missing here, as after a restart, is done when it is asked for.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from temporalio import activity

from teamrun.activities import git
from teamrun.activities.resources import RESOURCES, RUNS_CACHED
from teamrun.domain.errors import TeamrunError
from teamrun.domain.snapshot import Snapshot

INLINE_DIFF_BYTES = 12_000

_snapshots: dict[str, asyncio.Future[Snapshot | None]] = {}


@lru_cache(RUNS_CACHED)
def _diff(root: str, before: str, after: str) -> git.Diff:
    return git.diff(Path(root), Snapshot(root=root, tree=before), Snapshot(root=root, tree=after), INLINE_DIFF_BYTES)


def brief_diff(baseline: Snapshot, now: Snapshot) -> git.Diff:
    return _diff(now.root, baseline.tree, now.tree)


@contextmanager
def measuring(completion: str, root: Path | None, baseline: Snapshot | None) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    taken = _snapshots[completion] = loop.create_future()

    def measure() -> None:
        snapshot = None
        try:
            with suppress(TeamrunError):
                snapshot = git.snapshot(root) if root else None
        finally:
            loop.call_soon_threadsafe(taken.set_result, snapshot)
        if snapshot and baseline:
            with suppress(TeamrunError):
                brief_diff(baseline, snapshot)

    loop.run_in_executor(None, measure)
    try:
        yield
    finally:
        del _snapshots[completion]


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
