"""Routes for what a run is doing now, what has happened lately, and what past runs add up to."""

import asyncio
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime

from teamrun.api.dependencies import RunId, TheService
from teamrun.api.routes.runs import inbox
from teamrun.domain.activity import Activity
from teamrun.domain.insights.digest import Digest
from teamrun.domain.insights.stats import Stats
from teamrun.domain.model import Model
from teamrun.service.runs.activity import activity_of
from teamrun.store.history.tallies import Selection

router = APIRouter(prefix="/api", tags=["insights"])
Days = Annotated[float | None, Query(gt=0, le=36_500, description="How far to look back")]


class DigestMark(Model):
    until: AwareDatetime
    """Of the digest that has been read."""


def _ago(days: float | None) -> datetime | None:
    return datetime.now(UTC) - timedelta(days=days) if days else None


@router.get("/runs/{run}/activity")
async def activity(service: TheService, run: RunId) -> Activity:
    """What each step is doing at this moment. Nothing announces a change to it, so ask again every second or so."""
    return await asyncio.to_thread(activity_of, service.resources, run, service.usage.ledger(run))


@router.get("/digest")
async def digest(service: TheService, days: Days = None) -> Digest:
    """What has happened in every project since the digest was last marked as read, or in the last `days`."""
    return await service.insights.digest(_ago(days), await inbox(service))


@router.put("/digest/mark")
async def mark_digest_read(service: TheService, mark: DigestMark) -> DigestMark:
    """The next digest begins there."""
    return DigestMark(until=service.insights.mark_read(mark.until))


@router.get("/stats")
async def stats(service: TheService, project: str | None = None, team: str | None = None, days: Days = None) -> Stats:
    """Of the runs that have closed or are at their end. `project` is the top of a checkout, and `team` a name."""
    return await service.insights.stats(Selection(project, team, _ago(days)))
