"""Routes about notifications: the feed, and each device's web push."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import Field

from teamrun.api.dependencies import TheService
from teamrun.api.middleware.guard import visitor_of
from teamrun.domain.errors import BadInputError
from teamrun.domain.model import Model
from teamrun.service.notifying.web_push import Subscription, public_key
from teamrun.store.history.notices import FeedItem

router = APIRouter(prefix="/api", tags=["notifications"])
FEED_LENGTH = 50


class Read(Model):
    up_to: int = Field(ge=0, le=2**53)


class Push(Model):
    public_key: str
    """The `applicationServerKey` to subscribe with."""
    subscribed: bool


async def _device(request: Request) -> str:
    if not (visitor := visitor_of(request)):
        raise BadInputError("Web push belongs to a device. Ask from the page, logged in.")
    return visitor.device.id


DeviceId = Annotated[str, Depends(_device)]


@router.get("/notifications")
async def feed(service: TheService, limit: Annotated[int, Query(ge=1, le=500)] = FEED_LENGTH) -> list[FeedItem]:
    """The notifications, newest first. One whose run no longer needs a person counts as read."""
    notices = service.notifier.notices.feed(limit)
    named = {notice.run for notice in notices if notice.run and not notice.read}
    runs = {run.id: run for run in service.fleet.mirrored(named)} | service.queries.details(named)
    for notice in notices:
        if notice.run in runs and notice.is_settled_in(runs[notice.run]):
            notice.read = True
    return notices


@router.post("/notifications/read")
async def mark_read(service: TheService, read: Read) -> list[FeedItem]:
    service.notifier.notices.mark_read(read.up_to)
    return await feed(service)


@router.post("/notifications/test")
async def send_test(service: TheService) -> FeedItem:
    """Sends a test notification, and returns once every receiver has been tried."""
    return await service.notifier.test()


@router.get("/push")
async def show_push(service: TheService, device: DeviceId) -> Push:
    subscribed = device in service.access.devices.subscriptions()
    return Push(public_key=public_key(service.resources.keys), subscribed=subscribed)


@router.put("/push")
async def subscribe(service: TheService, device: DeviceId, subscription: Subscription) -> Push:
    service.access.devices.subscribe(device, subscription.model_dump_json())
    return await show_push(service, device)


@router.delete("/push")
async def unsubscribe(service: TheService, device: DeviceId) -> Push:
    service.access.devices.subscribe(device, None)
    return await show_push(service, device)
