"""What a machine does with a call that someone on the namespace has made up, or has overheard."""

import asyncio

from starlette.responses import PlainTextResponse

from teamrun.service.fleet.streams import Exchange, FarEnd, Opening
from teamrun.service.fleet.temporal_transport import Envelope, TemporalEndpoint, line_of
from teamrun.store.home import Home
from teamrun.store.keys import Keys


def test_a_call_counts_once_and_only_for_its_machine_with_its_key(tmp_path):
    served = []

    async def routes(scope, receive, send):
        served.append(scope["path"])
        await PlainTextResponse("secret")(scope, receive, send)

    def envelope(name):
        (keys := Keys(Home(tmp_path / name))).create()
        return Envelope(keys)

    ours, theirs = envelope("ours"), envelope("theirs")

    def start(machine):
        board = TemporalEndpoint(None, machine, FarEnd(routes))
        board.envelope = ours
        return board

    def call(ticket, path="/api/runs", sealed_by=ours):
        exchange = Exchange(stream=path, opening=Opening(method="GET", path=path), wait=10)
        return sealed_by.seal(ticket + exchange.model_dump_json().encode(), line_of("desk").encode())

    async def play():
        desk, hello = start("desk"), call(bytes(16))
        ticket = ours.open(await desk.take(hello), hello[:12])
        overheard = call(ticket)
        await desk.take(overheard)
        assert served == ["/api/runs"]

        for board in (desk, start("desk"), start("laptop")):  # again, after a restart, and at another machine
            await board.take(overheard)
        await desk.take(call(ticket, sealed_by=theirs))
        await desk.take(call(ticket, "/api/login-links"))
        assert served == ["/api/runs"]

    asyncio.run(play())
