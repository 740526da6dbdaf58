"""Who gets in: logging in, pairing, and revoking."""

import socket

import httpx2
import psutil
from websockets.exceptions import ConnectionClosed

from teamrun.service.access import login
from teamrun.store.history.database import Database
from teamrun.store.history.devices import Devices
from teamrun.store.keys import Keys
from tests.integration.api.browsers import (
    SECOND_ADDRESS,
    bearer,
    desktop,
    log_in,
    open_socket,
    open_up,
    own_id,
    pairing,
    stranger,
)
from tests.support.product import chain, of_the_living, until

PUBLIC = "https://laptop.example.test"


def listening(product):
    connections = (each for own in of_the_living(product.processes(), "net_connections") for each in own)
    return {tuple(each.laddr) for each in connections if each.status == psutil.CONN_LISTEN}


def closing_code(connection):
    try:
        while True:
            connection.recv(60)
    except ConnectionClosed as closed:
        return closed.rcvd.code


def test_the_team_tools_and_the_codec_exist_only_on_loopback(product):
    keys, own = Keys(product.home), product.http.base_url
    second = open_up(product, listen=SECOND_ADDRESS, publicUrl=PUBLIC)["urls"][1]
    phone = log_in(pairing(product), through=own)
    proxied = stranger(own, **{"x-forwarded-for": "192.0.2.1"})
    for path, token in (("/mcp", keys.agent_token("run", "dev")), ("/codec/decode", keys.codec_token)):
        assert stranger(own).post(path, headers=bearer(token), json={}).status_code not in {401, 403}
        for client in (stranger(second), phone, proxied):
            assert client.post(path, headers=bearer(token), json={}).status_code == 401
    assert stranger(own).post("/mcp", headers=bearer(keys.user_token), json={}).status_code == 401
    assert stranger(own).get("/api/runs", headers=bearer(keys.codec_token)).status_code == 401

    assert "Secure" in phone.set_cookie
    assert phone.get("/api/runs", headers={"origin": PUBLIC}).status_code == 200
    assert phone.get("/api/runs", headers={"origin": PUBLIC.replace("https", "http")}).status_code == 403
    open_up(product)
    assert phone.get("/api/runs").status_code == 403


def test_a_code_pairs_one_phone_whose_starts_are_recorded_as_such(product, project, remote):
    shown = product.cli("pair").stdout
    link = shown.split()[-1]
    assert "▄" in shown
    assert link.startswith(remote)
    phone = log_in(link)
    for spent in (link, "/login?code=guess", "/login"):
        assert stranger(remote).get(spent).status_code == 401
    for_this_machine = httpx2.URL(product.http.post("/api/login-links").json()["url"])
    assert stranger(remote).get("/login", params=for_this_machine.params).status_code == 401
    for path in ("/manifest.json", "/icon.svg", "/worker.js"):
        assert stranger(remote).get(path).status_code not in {401, 403}

    [listed] = [device for device in phone.get("/api/devices").json() if device["current"]]
    assert (listed["name"], listed["kind"]) == ("Chrome on Android", "phone")
    secret = phone.headers["cookie"].rpartition(".")[2].encode()
    assert not any(secret in file.read_bytes() for file in product.home.private.glob("history.db*"))

    team = phone.post("/api/teams/one-off", json={"team": chain({"id": "ask", "kind": "wait"})}).json()["path"]
    start = {"team": team, "folder": str(project), "triggeredBy": {"kind": "command-line"}}
    started = [browser.post("/api/runs", json=start).json() for browser in (phone, desktop(product))]
    assert [run["triggeredBy"]["kind"] for run in started] == ["phone", "page"]


def test_a_link_from_another_site_opens_the_page_but_not_the_api(product):
    browser, link = desktop(product), {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert browser.get("/runs/x", headers=link).status_code != 401
    assert browser.get("/api/runs", headers=link).status_code == 401


def test_a_code_expires(tmp_path, monkeypatch):
    logins = login.Access(Devices(Database(tmp_path / "history.db"), login.IDLE_LIMIT))
    fresh = logins.issue("phone")
    monkeypatch.setitem(login.CODE_SECONDS, "phone", 0)
    assert logins.redeem(logins.issue("phone"), "", "", outside=True) is None
    assert logins.redeem(fresh, "", "", outside=True)


def test_revoking_a_device_closes_its_sockets_and_spares_the_others(product, remote):
    phone, browser = log_in(pairing(product)), desktop(product)
    spare_code = phone.post("/api/pairings").json()["url"]
    with open_socket(phone) as phones, open_socket(browser) as browsers:
        product.cli("devices", "revoke", own_id(phone))
        assert closing_code(phones) == 1008
        assert phone.get("/api/runs").status_code == 401
        assert stranger(remote).get(spare_code).status_code == 401
        assert browsers.ping().wait(60)
        assert browser.delete(f"/api/devices/{own_id(browser)}").is_success
        assert closing_code(browsers) == 1008


def test_a_bad_opening_changes_nothing(product, remote):
    phone = log_in(pairing(product))
    with socket.create_server((SECOND_ADDRESS, 0)) as taken:
        busy = product.http.put("/api/remote", json={"listen": SECOND_ADDRESS, "port": taken.getsockname()[1]})
    assert "free port" in busy.json()["error"]
    for url in ("http://plain.test", "https://a.test/path", "https://user@a.test", "https://*"):
        assert product.http.put("/api/remote", json={"publicUrl": url}).status_code == 422
    assert phone.get("/api/remote").json()["urls"] == [remote]


def test_another_port_is_taken_when_the_last_one_is_no_longer_free(product):
    last = open_up(product, listen=SECOND_ADDRESS)["port"]
    open_up(product)
    with socket.create_server((SECOND_ADDRESS, last)):
        assert open_up(product, listen=SECOND_ADDRESS)["port"] != last


def test_nothing_more_listens_until_asked_and_the_choice_is_remembered(own_product):
    assert "teamrun remote on" in own_product.http.post("/api/pairings").json()["error"]
    assert {address for address, _ in listening(own_product)} == {"127.0.0.1"}
    second = SECOND_ADDRESS, own_product.json("remote", "on", "--listen", SECOND_ADDRESS)["port"]
    phone = log_in(pairing(own_product))

    own_product.cli("restart")
    until(lambda: second in listening(own_product))
    with open_socket(phone) as live:
        assert phone.put("/api/remote", json={}).json()["urls"] == []
        assert closing_code(live) in {1008, 1012}
    assert second not in listening(own_product)
