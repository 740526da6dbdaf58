"""Temporal's own tools behind our login: its UI, and the codec that its UI and CLI decode with."""

from typing import Literal

import httpx2
from fastapi import APIRouter, Request, Response
from google.protobuf import json_format
from temporalio.api.common.v1 import Payloads

from teamrun.api.dependencies import TheService
from teamrun.domain.errors import BadInputError, NotFoundError, UnavailableError
from teamrun.host.listener import LOOPBACK
from teamrun.service.temporal.embedded import UI_PATH

router = APIRouter(include_in_schema=False)
UI_SECONDS = 90
_ONE_HOP = {"connection", "keep-alive", "transfer-encoding", "content-length", "content-encoding", "date", "server"}


@router.post("/codec/{direction}")
async def codec(service: TheService, direction: Literal["encode", "decode"], request: Request) -> Response:
    try:
        payloads = json_format.Parse(await request.body(), Payloads()).payloads
    except (json_format.ParseError, UnicodeError) as error:
        raise BadInputError(f"The body must be Temporal's Payloads, as JSON: {error}") from None
    sealer = service.temporal.sealer
    done = (
        await (sealer.decode if direction == "decode" else sealer.encode_from_outside)(payloads) if sealer else payloads
    )
    return Response(json_format.MessageToJson(Payloads(payloads=done)), media_type="application/json")


@router.api_route(UI_PATH + "{rest:path}", methods=["GET", "POST"])
async def temporal_ui(service: TheService, request: Request) -> Response:
    if not (ports := service.temporal.embedded):
        raise NotFoundError("teamrun uses your own Temporal server. Open that server's UI.")
    # The UI serves rendered summaries only where its public path is given twice, which its own page does not do.
    path = request.scope["raw_path"]
    if request.url.path == f"{UI_PATH}/render":
        path = UI_PATH.encode() + path
    target = httpx2.URL(f"http://{LOOPBACK}:{ports.ui}", raw_path=path + b"?" + request.scope["query_string"])
    headers = {name: value for name, value in request.headers.items() if name not in {*_ONE_HOP, "authorization"}}
    headers["cookie"] = "; ".join(
        f"{name}={value}" for name, value in request.cookies.items() if not name.startswith("teamrun-")
    )
    try:
        async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=UI_SECONDS) as client:
            answer = await client.request(request.method, target, headers=headers, content=await request.body())
    except httpx2.TransportError as error:
        raise UnavailableError(f"Temporal's UI does not answer ({error}). Try again in a moment.") from None
    response = Response(answer.content, answer.status_code)
    response.raw_headers += [
        (name.encode(), value.encode()) for name, value in answer.headers.multi_items() if name not in _ONE_HOP
    ]
    return response
