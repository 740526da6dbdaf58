"""Routes about devices: opening a way in for them, pairing, listing and revoking."""

from fastapi import APIRouter, Request

from teamrun.api.dependencies import TheService
from teamrun.api.middleware.guard import visitor_of
from teamrun.domain.run.events import Request as Identified
from teamrun.service.access.remote import Pairing, RemoteSettings, RemoteStatus
from teamrun.store.history.devices import Device

router = APIRouter(prefix="/api", tags=["devices"])


class Invitation(Identified):
    url: str | None = None
    """The address to pair over, one of the remote `urls`. Left out: the first."""


class ListedDevice(Device):
    push: bool
    current: bool
    """Whether this is the device that asks."""


@router.get("/remote")
async def show_remote(service: TheService) -> RemoteStatus:
    return service.remote.status()


@router.put("/remote")
async def change_remote(service: TheService, settings: RemoteSettings) -> RemoteStatus:
    """Sets how other devices reach the service. With neither `listen` nor `publicUrl`, only this machine gets in."""
    return await service.remote.change(settings)


@router.post("/pairings")
async def pair(service: TheService, invitation: Invitation | None = None) -> Pairing:
    """A code that logs one device in, within five minutes."""
    return await service.remote.pair(invitation.url if invitation else None)


@router.get("/devices")
async def list_devices(service: TheService, request: Request) -> list[ListedDevice]:
    devices, visitor = service.access.devices, visitor_of(request)
    subscribed, current = devices.subscriptions(), visitor and visitor.device.id
    return [ListedDevice(**dict(d), push=d.id in subscribed, current=d.id == current) for d in devices.listing()]


@router.delete("/devices/{device}")
async def revoke_device(service: TheService, device: str) -> Device:
    return service.access.revoke(device)
