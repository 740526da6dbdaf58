"""A phone behind Caddy, over HTTPS.

Chromium subscribes to pushes and receives them only through Google. So the subscription is the test's, whose push
service decrypts the message, and the debugging protocol hands that to the page's real service worker.
"""

import json
from base64 import b64encode
from contextlib import closing
from hashlib import sha256

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect

from tests.integration.api.browsers import open_up, pairing
from tests.integration.api.test_notifications import Receiver
from tests.page.browser import PHONE, button, find_chromium, navigate, serious_violations, tab, visit
from tests.page.test_journeys import type_to_the_agent
from tests.support.product import chain, step, until
from tests.support.proxy import https_proxy

HOST = "teamrun.test"
"""Not localhost, which a browser takes for secure without any certificate."""
_SUBSCRIBING = """PushManager.prototype.subscribe = async ({applicationServerKey}) => {
  window.serverKey = applicationServerKey;
  return {toJSON: () => (%s)};
}"""
_NOTIFICATIONS = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
  .map(({body, data}) => ({body, url: data}))"""


def trusting(browser, certificate):
    """A Chromium that takes this one certificate, and finds its host on loopback."""
    key = x509.load_pem_x509_certificate(certificate.read_bytes()).public_key()
    pin = b64encode(sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()).decode()
    options = [f"--ignore-certificate-errors-spki-list={pin}", f"--host-resolver-rules=MAP {HOST} 127.0.0.1"]
    return closing(browser.browser_type.launch(executable_path=find_chromium(), args=["--disable-gpu", *options]))


def deliver(phone, origin, message):
    session, registrations = phone.context.new_cdp_session(phone), []
    session.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    until(lambda: session.send("ServiceWorker.enable") == {} and registrations, "the service worker")
    push = {"origin": origin, "registrationId": registrations[0]["registrationId"], "data": json.dumps(message)}
    session.send("ServiceWorker.deliverPushMessage", push)


def test_a_phone_pairs_gets_a_push_and_is_revoked_behind_a_proxy(browser, product, project, tmp_path):
    with (
        https_proxy(tmp_path / "caddy", HOST, product.http.base_url.netloc.decode()) as (address, certificate),
        trusting(browser, certificate) as phones,
        Receiver() as pushes,
    ):
        open_up(product, publicUrl=address)
        link, subscribing = pairing(product), _SUBSCRIBING % json.dumps(pushes.subscription)
        with visit(phones, product, link, subscribing, permissions=["notifications"], **PHONE) as phone:
            assert phone.url.startswith(address)
            assert [(cookie["secure"], cookie["httpOnly"]) for cookie in phone.context.cookies()] == [(True, True)]
            phone.wait_for_url(lambda url: url != f"{address}/")
            navigate(phone, "/settings/devices")
            phone.get_by_label("Push to this device").tap()
            expect(phone.get_by_label("Push to this device")).to_be_checked()
            pushes.server_key = phone.evaluate("serverKey")

            run = product.start(chain(step("dev"), {"id": "ask", "kind": "wait", "question": "Ship it?"}), project)
            deliver(phone, address, pushes.push())
            [shown] = until(lambda: phone.evaluate(_NOTIFICATIONS), "the notification")
            assert (shown["body"].splitlines()[0], shown["url"]) == ("Ship it?", f"/runs/{run.id}")
            navigate(phone, shown["url"])
            tab(phone, "Consoles")
            type_to_the_agent(phone, run, "through the proxy")

            with visit(phones, product, link, **PHONE) as latecomer:
                expect(latecomer.get_by_role("main")).to_contain_text("This link is used or has expired")

            [device] = product.get("/api/devices")
            assert product.http.delete(f"/api/devices/{device['id']}").is_success
            expect(phone.get_by_role("dialog", name="Logged out")).to_contain_text("teamrun pair")
            assert serious_violations(phone) == []
            assert product.http.post("/api/notifications/test").json()["delivered"] == 0
            assert phone.reload().status == 401
            expect(phone.get_by_role("heading")).to_have_text("You are not logged in")
            expect(phone.locator("code")).to_have_text("teamrun pair")
            assert serious_violations(phone) == []

            phone.goto(pairing(product))
            expect(button(phone, "New run")).to_be_visible()
