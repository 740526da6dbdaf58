"""Routes about other machines, and those that other machines call."""

from fastapi import APIRouter, Request, Response
from pydantic import Field, ValidationError

from teamrun.api.dependencies import TheService
from teamrun.api.middleware.guard import visitor_of
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.model import Model, explain_errors
from teamrun.service.fleet.machine import Machine, itself
from teamrun.service.fleet.streams import Exchange
from teamrun.store.ssh_hosts import SshHost
from teamrun.store.teams.sync import Ledger

router = APIRouter(prefix="/api/machines", tags=["machines"])


class SharedKey(Model):
    key: str | None = Field(default=None, min_length=1, max_length=200)


class Named(Model):
    name: str = Field(max_length=300)
    """The machine's name or id."""


def _refuse_phones(request: Request) -> None:
    if (visitor := visitor_of(request)) and visitor.outside:
        raise TeamrunError("That would outlast this device's pairing. Do it at the computer itself.")


@router.get("")
async def list_machines(service: TheService) -> list[Machine]:
    """The machines, this one first. Add `?machine=NAME` to a route about runs, teams or projects to serve it there."""
    return await service.fleet.machines()


@router.post("")
async def add_machine(service: TheService, host: SshHost, request: Request) -> Machine:
    _refuse_phones(request)
    return await service.fleet.add(host)


@router.post("/remove")
async def remove_machine(service: TheService, machine: Named) -> Machine:
    """Forgets a machine. Its runs go on there, and one on the namespace comes back if it is still on."""
    return await service.fleet.remove(machine.name)


@router.post("/key")
async def share_key(service: TheService, given: SharedKey, request: Request) -> SharedKey:
    """Joins the machines that hold `key`. Without one, it returns this machine's, made on first use."""
    _refuse_phones(request)
    return SharedKey(key=await service.fleet.share_key(given.key))


@router.post("/self", include_in_schema=False)
async def introduce(service: TheService) -> Machine:
    return itself(service.resources, service.temporal)


@router.put("/teams", include_in_schema=False)
async def take_teams(service: TheService, teams: Ledger) -> None:
    await service.fleet.announcer.merge_teams(teams)


@router.post("/exchange", include_in_schema=False)
async def exchange(service: TheService, request: Request) -> Response:
    """Serves one exchange that came over SSH."""
    _refuse_phones(request)
    try:
        call = Exchange.model_validate_json(await request.body())
    except ValidationError as error:
        raise BadInputError(f"it runs another version of teamrun ({explain_errors(error.errors())})") from None
    reply = await service.fleet.stream_server.exchange(call)
    return Response(reply.model_dump_json(), media_type="application/json")
