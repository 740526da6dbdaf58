"""Whatever another machine replies, the link is at worst shown as down and tried again."""

import asyncio
import base64
import json
import random

import pytest

from teamrun.activities.change_feed import ChangeFeed
from teamrun.api.middleware.forwarding import forward
from teamrun.service.fleet import peer as peers
from teamrun.service.fleet.temporal_transport import SharedCipher, TemporalTransport
from teamrun.service.temporal.sealing import NONCE_BYTES
from teamrun.store.home import Home
from teamrun.store.keys import Keys
from tests.campaigns.fuzz.campaign import SCALE, SEED
from tests.campaigns.fuzz.frames import spoilt

RUN = {
    **{name: [] for name in ("warnings", "path", "steps", "agents", "questions", "stalls")},
    **dict.fromkeys(("workspace", "branch", "question", "stalled")),
    **dict.fromkeys(("id", "workflowId", "task", "team", "project"), "a"),
    "createdAt": "2030-01-01T00:00:00Z",
    "triggeredBy": {},
    "mode": "relay",
    "status": "waiting",
    "moving": False,
    "maxCycles": 3,
}
STATUSES = (0, 100, 101, 204, 304, 404, 999)


class Garbling(TemporalTransport):
    """A machine that has the key, and now and then spoils a reply, a frame, or what a frame holds."""

    def __init__(self, cipher):
        super().__init__(None, cipher, "far")
        self.chance, self.rate, self.calls = random.Random(SEED), 0.15, 0

    def _json(self, value):
        return spoilt(self.chance, value) if self.chance.random() < self.rate else json.dumps(value).encode()

    def _frames(self, request_line):
        if request_line["method"]:
            status = self.chance.choice(STATUSES) if self.chance.random() < self.rate else 200
            data = base64.urlsafe_b64encode(self._json([RUN])).decode()
            return [{"kind": "head", "code": status, "text": "application/json"}, {"kind": "data", "data": data}]
        updates = ({"runs": [RUN], "everything": first} for first in (True, False))
        frames = [
            {"kind": "accept"},
            *({"kind": "text", "text": self._json(each).decode("latin-1")} for each in updates),
        ]
        return self.chance.choices(frames, k=4) if self.chance.random() < self.rate else frames

    async def _query(self, sealed, _):
        self.calls += 1
        await asyncio.sleep(0)
        request_line = json.loads(self.cipher.open(sealed, b"far-machine")[16:])["opening"]
        reply = self._json({"frames": self._frames(request_line) if request_line else [{"kind": "end", "code": 1000}]})
        return self.cipher.seal(bytes(16) + reply, sealed[:NONCE_BYTES])


@pytest.fixture
def peer(tmp_path, monkeypatch):
    monkeypatch.setattr(peers, "RETRY_SECONDS", [0])
    (keys := Keys(Home(tmp_path))).create()
    peer = peers.Peer("far", tmp_path / "machines", ChangeFeed())
    peer.temporal = Garbling(SharedCipher(keys))
    return peer


def test_a_machine_is_followed_on_through_any_reply(peer):
    async def follow():
        peer.follow()
        while peer.temporal.calls < 300 * SCALE:
            await asyncio.sleep(0)
            assert len(asyncio.all_tasks()) > 1, "Nothing follows it any more"
            assert all(run.model_dump_json() for run in peer.runs().values())
        peer.temporal.rate = 0
        for _ in range(100):  # turns of the loop, since nothing here waits
            await asyncio.sleep(0)
            if peer.connected and "a" in peer.runs():
                return
        raise AssertionError(peer.unreachable)

    asyncio.run(follow())


@pytest.mark.parametrize("kind", ["http", "websocket"])
def test_what_is_passed_on_is_an_answer_that_a_server_can_send(peer, kind):
    class Fleet:
        async def named(self, _):
            peer.connected = True
            return peer

    async def ask():
        scope = {"type": kind, "path": "/api/runs", "query_string": b"", "headers": []}
        inward, sent = asyncio.Queue(), []
        inward.put_nowait({"type": "http.request" if kind == "http" else "websocket.connect"})

        async def send(message):
            sent.append(message)

        await forward(Fleet(), "far", None, (scope | {"method": "GET"} if kind == "http" else scope, inward.get, send))
        if kind == "http":
            assert sent[0]["status"] >= 200
            assert sent[0]["status"] not in {204, 304}
        else:
            assert sent[-1]["type"] == "websocket.close"

    async def ask_often():
        for _ in range(100 * SCALE):
            await ask()

    asyncio.run(ask_often())
