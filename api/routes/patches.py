"""The route for a run's work as a file."""

import asyncio

from fastapi import APIRouter
from starlette.responses import Response

from teamrun.activities.git.patches import patch_of
from teamrun.activities.known_secrets import secrets_for_landing
from teamrun.api.dependencies import RunId, TheService

router = APIRouter(prefix="/api", tags=["runs"])
BYTES = "application/octet-stream"


@router.get("/runs/{run}/patch", response_class=Response, responses={200: {"content": {BYTES: {}}}})
async def patch(service: TheService, run: RunId) -> Response:
    """For `git apply`, with binary files. Work that adds one of the run's secrets is refused."""
    resources = service.resources

    def make() -> bytes:
        work = service.queries.diffs.whole_work(run)
        return patch_of(resources.project(run), work, secrets_for_landing(resources, run, [])) if work else b""

    return Response(await asyncio.to_thread(make), media_type=BYTES)
