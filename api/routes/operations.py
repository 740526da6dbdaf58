"""Routes for whoever keeps teamrun running."""

import asyncio
from http import HTTPStatus

from fastapi import APIRouter, Response

from teamrun.api.dependencies import PLAIN_TEXT, TheService
from teamrun.service.health import Health, health, metrics
from teamrun.service.runs.pruning import Pruned, Pruning, prune
from teamrun.store import backups

router = APIRouter(prefix="/api", tags=["operations"])


@router.get("/health", responses={HTTPStatus.SERVICE_UNAVAILABLE: {"model": Health}})
async def show_health(service: TheService, response: Response) -> Health:
    found = await health(service)
    response.status_code = HTTPStatus.OK if found.ok else HTTPStatus.SERVICE_UNAVAILABLE
    return found


@router.get("/metrics", response_class=Response, responses=PLAIN_TEXT)
async def show_metrics(service: TheService) -> Response:
    """The service's metrics, in Prometheus's text format."""
    return Response(await metrics(service), media_type="text/plain; version=0.0.4")


@router.post("/prune")
async def prune_history(service: TheService, pruning: Pruning) -> Pruned:
    return await prune(service.resources, pruning)


@router.post("/backups")
async def back_up(service: TheService) -> backups.Backup:
    """Writes a backup into the home's private folder. It holds the keys, so it is never sent."""
    return await asyncio.to_thread(backups.create, service.resources.home, None)
