"""What a machine does with a call that someone on the namespace has made up, or has overheard."""

import asyncio

from starlette.responses import PlainTextResponse

from teamrun.service.fleet.streams import Exchange, RequestLine, StreamServer
from teamrun.service.fleet.temporal_transport import SharedCipher, TemporalEndpoint, machine_queue
from teamrun.store.home import Home
from teamrun.store.keys import Keys


def test_a_call_counts_once_and_only_for_its_machine_with_its_key(tmp_path):
    served = []

    async def routes(scope, receive, send):
        served.append(scope["path"])
        await PlainTextResponse("secret")(scope, receive, send)

    def cipher(name):
        (keys := Keys(Home(tmp_path / name))).create()
        return SharedCipher(keys)

    ours, theirs = cipher("ours"), cipher("theirs")

    def start(machine):
        endpoint = TemporalEndpoint(None, machine, StreamServer(routes))
        endpoint.cipher = ours
        return endpoint

    def call(session, path="/api/runs", sealed_by=ours):
        exchange = Exchange(stream=path, opening=RequestLine(method="GET", path=path), wait=10)
        return sealed_by.seal(session + exchange.model_dump_json().encode(), machine_queue("desk").encode())

    async def play():
        desk, hello = start("desk"), call(bytes(16))
        session = ours.open(await desk.take(hello), hello[:12])
        overheard = call(session)
        await desk.take(overheard)
        assert served == ["/api/runs"]

        for endpoint in (desk, start("desk"), start("laptop")):  # again, after a restart, and at another machine
            await endpoint.take(overheard)
        await desk.take(call(session, sealed_by=theirs))
        await desk.take(call(session, "/api/login-links"))
        assert served == ["/api/runs"]

    asyncio.run(play())
