"""Routes about triggers, and the one route that a signature alone opens."""

import asyncio
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from starlette.requests import ClientDisconnect

from teamrun.api.dependencies import InFolder, TheService
from teamrun.domain.backlog.cron import next_times
from teamrun.domain.backlog.triggers import Firing, FiringOutcome, TriggerChange, TriggerDraft
from teamrun.domain.backlog.webhooks import MAX_BODY_BYTES, SIGNATURE_HEADERS
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.service.backlog.triggers import Revealed, TriggerView
from teamrun.service.runs.start import Caller

router = APIRouter(prefix="/api", tags=["triggers"])
BODY_SECONDS = 10
_STATUS = {
    FiringOutcome.PENDING: HTTPStatus.ACCEPTED,
    FiringOutcome.THROTTLED: HTTPStatus.TOO_MANY_REQUESTS,
    **dict.fromkeys((FiringOutcome.SKIPPED, FiringOutcome.BLOCKED, FiringOutcome.FAILED), HTTPStatus.CONFLICT),
}


class Receipt(Model):
    """All that a webhook's sender is told. The reasons, which name files, are in the trigger's history."""

    outcome: FiringOutcome
    run: str | None


@router.get("/triggers")
async def list_triggers(service: TheService) -> list[TriggerView]:
    """The triggers of every project."""
    return service.triggers.listing()


@router.post("/triggers")
async def add_trigger(service: TheService, folder: InFolder, draft: TriggerDraft) -> Revealed:
    return await service.triggers.add(folder, draft)


@router.get("/triggers/{trigger}")
async def show_trigger(service: TheService, trigger: str) -> TriggerView:
    """One trigger, by its id or its name."""
    return service.triggers.show(trigger)


@router.put("/triggers/{trigger}")
async def change_trigger(service: TheService, trigger: str, draft: TriggerDraft) -> TriggerView:
    return await service.triggers.change(trigger, draft)


@router.patch("/triggers/{trigger}")
async def edit_trigger(service: TheService, trigger: str, change: TriggerChange) -> TriggerView:
    return await service.triggers.change(trigger, change)


@router.get("/schedule")
def try_schedule(
    cron: Annotated[str, Query(max_length=200)], timezone: Annotated[str, Query(max_length=100)]
) -> list[datetime]:
    """The next times at which a cron line is due."""
    return next_times(cron, timezone, datetime.now(UTC))


@router.delete("/triggers/{trigger}")
async def delete_trigger(service: TheService, trigger: str) -> TriggerView:
    return await service.triggers.delete(trigger)


@router.post("/triggers/{trigger}/pause")
async def pause_trigger(service: TheService, trigger: str) -> TriggerView:
    return await service.triggers.pause(trigger, paused=True)


@router.post("/triggers/{trigger}/resume")
async def resume_trigger(service: TheService, trigger: str) -> TriggerView:
    return await service.triggers.pause(trigger, paused=False)


@router.post("/triggers/{trigger}/rotate")
async def rotate_secret(service: TheService, trigger: str) -> Revealed:
    """Gives a webhook a new secret. The old secret stops working at once."""
    return await service.triggers.rotate(trigger)


@router.post("/triggers/{trigger}/fire")
async def fire_trigger(service: TheService, trigger: str, caller: Caller | None = None) -> Firing:
    return await service.triggers.fire(trigger, (caller or Caller()).id)


async def _body(request: Request) -> bytes:
    too_large = HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The limit is {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, f"Send the body within {BODY_SECONDS} s.") from None
    return bytes(body)


@router.post("/hooks/{trigger}", responses={status: {"model": Receipt} for status in _STATUS.values()})
async def deliver(service: TheService, trigger: str, request: Request, response: Response) -> Receipt:
    """Takes a webhook's delivery, signed as GitHub signs, or as Standard Webhooks describes."""
    signed = any(name in request.headers for name in SIGNATURE_HEADERS.values())
    try:
        firing = signed and await service.triggers.webhooks.receive(trigger, request.headers, await _body(request))
    except (TeamrunError, OSError):
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, "It could not be recorded. Send it again later.") from None
    if not firing:
        raise HTTPException(HTTPStatus.UNAUTHORIZED, "The signature is missing, wrong or too old for this address.")
    response.status_code = _STATUS.get(firing.outcome, HTTPStatus.OK)
    return Receipt(outcome=firing.outcome, run=firing.run)
