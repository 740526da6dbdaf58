"""Notifications, received on loopback as a push service and a webhook would."""

import json
import os
import queue
import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import ExitStack
from datetime import UTC, datetime

import http_ece
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid

from teamrun.domain.notices import Notice
from teamrun.store.history.database import Database
from teamrun.store.history.notices import RETRY_SECONDS, Notices
from tests.integration.api.browsers import desktop, own_id
from tests.support.loopback import LoopbackServer, QuietHandler
from tests.support.product import PATIENCE, Product, chain, step, team, until

NASTY = "Ship <b>it</b> & :smile: \x1b[2Jnow?"
SHOWN = "Ship <b>it</b> & :smile: now?"


class Receiver(LoopbackServer):
    """Answers with `statuses`, then with 200. A status of None keeps the caller waiting."""

    def __init__(self, *statuses):
        super().__init__(Handler)
        self.statuses, self.requests, self.released = list(statuses), queue.Queue(), threading.Event()
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)

    def __exit__(self, *_):
        self.released.set()
        super().__exit__()

    @property
    def subscription(self):
        point = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"p256dh": point, "auth": self.auth}
        keys = {name: urlsafe_b64encode(value).decode().rstrip("=") for name, value in keys.items()}
        return {"endpoint": f"http://{self.place}/push", "expirationTime": None, "keys": keys}

    def subscribe(self, browser):
        self.server_key = browser.put("/api/push", json=self.subscription).json()["publicKey"]

    def push(self):
        headers, body = self.requests.get(timeout=PATIENCE)
        assert len(body) <= 4096
        assert Vapid.verify(headers["Authorization"])
        assert headers["Authorization"].endswith(f",k={self.server_key}")
        assert json.loads(urlsafe_b64decode(headers["Authorization"].split(".")[1] + "=="))["aud"].endswith(self.place)
        return json.loads(http_ece.decrypt(body, private_key=self.key, auth_secret=self.auth))

    def call(self):
        return json.loads(self.requests.get(timeout=PATIENCE)[1])


class Handler(QuietHandler):
    def do_POST(self):  # noqa: N802
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.requests.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        if not status:
            self.server.released.wait()
        self.send_response(status or 200)
        self.end_headers()


@pytest.fixture
def receiver():
    with ExitStack() as stack:
        yield lambda *statuses: stack.enter_context(Receiver(*statuses))


@pytest.fixture
def subscribed(product, receiver):
    def subscribe(*statuses):
        service = receiver(*statuses)
        service.browser = desktop(product)
        service.subscribe(service.browser)
        return service

    return subscribe


def feed(product, run):
    return [notice for notice in product.get("/api/notifications") if notice["run"] == run.id]


def test_a_parked_run_notifies_once_on_each_channel_also_across_a_restart(tmp_path, project, receiver):
    pushes, hook = receiver(), receiver()
    settings = {"notify": ["json://${HOOK}/secret-path?format=html"]}
    with Product(tmp_path / "user", settings, {"HOOK": hook.place}) as product:
        pushes.subscribe(desktop(product))
        run = product.start(chain({"id": "ask", "kind": "wait", "question": NASTY}), project)

        push, call = pushes.push(), hook.call()
        assert (push["kind"], push["url"], push["body"].splitlines()[0]) == ("question", f"/runs/{run.id}", SHOWN)
        assert "&lt;b&gt;it" in call["message"]
        assert ":smile:" in call["message"]
        assert f"/runs/{run.id}" in call["message"]
        assert [each["id"] for each in product.get("/api/inbox")] == [run.id]
        until(lambda: feed(product, run)[0]["delivered"] == 2)

        product.cli("restart")
        for action in ("pause", "resume"):
            run.steer(action)
        assert product.http.post("/api/notifications/test").json()["delivered"] == 2
        assert (pushes.push()["kind"], hook.call()["title"]) == ("test", "A test from teamrun")
        run.steer("answer", text="yes")
        assert (pushes.push()["kind"], hook.call()["title"]) == ("ready", "Test team is ready to finish")
        assert [notice["kind"] for notice in feed(product, run)] == ["ready", "question"]
        assert not any(b"secret-path" in file.read_bytes() for file in product.home.private.glob("history.db*"))


def test_blocks_and_stalls_are_told_and_each_new_one_again(product, project):
    edges = [("start", "dev"), ("dev", "dev", {"again": True}), ("dev", "end")]
    again = {"flags": {"again": True}, "run": "echo more >> app.txt"}
    looping = product.start(team([step("dev", again)], edges, maxCycles=1), project)
    manual = product.start(chain(step("dev", handoff="manual")), project)
    assert [notice["kind"] for notice in until(lambda: feed(product, manual))] == ["stalled"]
    until(lambda: feed(product, looping))
    looping.steer("add-cycles", count=1)
    until(lambda: len(feed(product, looping)) == 2)

    newest, older = feed(product, looping)
    assert (newest["kind"], older["kind"]) == ("blocked", "blocked")
    product.http.post("/api/notifications/read", json={"upTo": older["id"]})
    assert [notice["read"] for notice in feed(product, looping)] == [False, True]


def test_dead_receivers_delay_nothing_and_are_retried_or_dropped(product, project, subscribed):
    hanging, flaky, gone, revoked, healthy = (subscribed(*statuses) for statuses in ([None], [503], [410], [], []))
    product.http.delete(f"/api/devices/{own_id(revoked.browser)}")
    widest = {"id": "ask", "kind": "wait", "question": "\N{ROCKET}" * 5000}
    run = product.start(chain(widest, name="\N{ROCKET}" * 200), project)

    assert hanging.push() == healthy.push() == gone.push() == flaky.push() == flaky.push()
    run.steer("answer", text="yes")
    assert healthy.push()["kind"] == flaky.push()["kind"] == "ready"
    assert not gone.browser.get("/api/push").json()["subscribed"]
    assert gone.requests.empty()
    assert revoked.requests.empty()


def test_a_delivery_is_given_up_after_its_last_try(tmp_path):
    notices = Notices(Database(tmp_path / "history.db"))
    notice = Notice(at=datetime.now(UTC), kind="test", run=None, title="", body="", url="/")
    number, tries = notices.add("key", notice, ["dead"]), 0
    while (due := notices.schedule().get("dead")) is not None:
        assert not notices.take("dead", due - 1)
        tries += bool(notices.take("dead", due))
        notices.settle(number, "dead", "No answer.")
    assert tries == len(RETRY_SECONDS) + 1
    assert notices.feed(1)[0].failures == ["No answer. It was given up."]


def test_a_test_names_the_url_that_fails_without_quoting_it(product):
    product.configure({"notify": ["nonsense://hunter2", "json://${UNSET_HOOK}"]})
    [notice] = product.json("notifications", "--test", code=1)
    failures = " ".join(notice["failures"])
    assert "URL 1 of `notify` failed: Apprise does not understand it" in failures
    assert "${UNSET_HOOK} is not set" in failures
    assert "hunter2" not in failures


def test_a_test_says_that_there_is_no_receiver(product):
    assert "Set `notify`" in product.cli("notifications", "--test").stdout


def test_a_subscription_must_be_usable(product):
    browser = desktop(product)
    for endpoint in ("file:///x", "http://127.0.0.1:1/push"):
        bad = {"endpoint": endpoint, "keys": {"p256dh": "AAAA", "auth": "AAAA"}}
        assert browser.put("/api/push", json=bad).status_code == 422
    assert not browser.get("/api/push").json()["subscribed"]
