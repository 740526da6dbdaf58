"""What a browser does: follow a login link, then send the cookie."""

import sys

import httpx2
from websockets.sync.client import connect

SECOND_ADDRESS = "127.0.0.2" if sys.platform == "linux" else "127.0.0.1"
PHONE = "Mozilla/5.0 (Linux; Android 15) Chrome/140.0 Mobile Safari/537.36"


def stranger(url, **headers):
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=90, limits=limits)


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def open_up(product, **openings):
    answer = product.http.put("/api/remote", json=openings)
    assert answer.is_success, answer.text
    return answer.json()


def pairing(product):
    return product.http.post("/api/pairings").json()["url"]


def log_in(link, through=None):
    """`through` is where a proxy would forward the link's host."""
    link = httpx2.URL(link)
    browser = stranger(through or link.copy_with(raw_path=b"/"), host=link.netloc.decode(), **{"user-agent": PHONE})
    answer = browser.get("/login", params=link.params)
    assert answer.status_code == 303, answer.text
    browser.set_cookie = answer.headers["set-cookie"]
    browser.headers["cookie"] = browser.set_cookie.partition(";")[0]
    return browser


def desktop(product):
    return log_in(product.http.post("/api/login-links").json()["url"])


def open_socket(browser, path="/api/live"):
    url = browser.base_url.copy_with(scheme="ws", path=path)
    return connect(str(url), additional_headers={"Cookie": browser.headers["cookie"]}, proxy=None, max_queue=None)


def own_id(browser):
    return next(device["id"] for device in browser.get("/api/devices").json() if device["current"])
