"""Who gets in. Every request passes here, whatever its route.

A request is from *outside* if it came to the second listener, or through a proxy. From there only paired devices
and signed webhooks get in: no token is taken, and the team tools and the codec do not exist.
"""

import re
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Receive, Scope, Send

from teamrun.agents.metering import USAGE_ROUTE
from teamrun.api.refusal_page import refusal_page
from teamrun.domain.errors import TeamrunError
from teamrun.service.access.login import Visitor
from teamrun.service.service import Service
from teamrun.service.temporal.embedded import UI_PATH
from teamrun.store.keys import same

COOKIE_DAYS = 400
"""The longest that browsers allow. The service ends a login sooner."""
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_SECOND_LISTENER = "teamrun.second-listener"
_INSTALL_FILES = re.compile(r"/(manifest\.json|worker\.js|offline\.html|icon[\w-]*\.(svg|png))")
"""Browsers and phones fetch these without the cookie."""
_WEBHOOK = re.compile(r"/api/hooks/[0-9a-f]{16}")
"""A webhook's path needs no login, as its route asks for a signature."""
_LOG_IN = {
    False: "Log in with `teamrun ui`, or send the token from `teamrun token` as a bearer.",
    True: "This device is not paired. Run `teamrun pair` on your computer, and scan the code.",
}


def on_second_listener(app: ASGIApp) -> ASGIApp:
    async def marked(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, _SECOND_LISTENER: True}, receive, send)

    return marked


def visitor_of(request: HTTPConnection) -> Visitor | None:
    """The logged-in device that sent the request, or None for a token."""
    visitor: Visitor | None = request.scope.get("visitor")
    return visitor


def _refusal(request: HTTPConnection, status: int, message: str) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return refusal_page(message, status)
    return JSONResponse({"error": message}, status)


def _from_our_page(request: HTTPConnection) -> bool:
    """Whether our own page sent the request.

    A page on another port of this machine is the same site to a browser, which sends it the cookie too.
    """
    if request.headers.get("sec-fetch-site", "none") in {"same-origin", "none"}:
        return True
    follows_link = request.scope.get("method") == "GET" and request.headers.get("sec-fetch-dest") == "document"
    return follows_link and not request.scope["path"].startswith(("/api", "/codec", UI_PATH))


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        port = urlsplit(service.resources.url).port
        self._app = app
        self._keys = service.resources.keys
        self._access = service.access
        self._remote = service.remote
        self._own_hosts = {f"{name}:{port}" for name in _LOOPBACK_NAMES}
        self._cookie = f"teamrun-{self._keys.derive('cookie name').hex()[:8]}"  # two homes may share a host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        try:
            instead = self._judge(request)
        except TeamrunError as error:
            instead = _refusal(request, error.http_status, str(error))
        visitor = visitor_of(request)
        if instead or not visitor or scope.get("method", "GET") != "GET":  # a change, once begun, is seen through
            await (instead or self._app)(scope, receive, send)
            return
        async with self._access.until_logged_out(visitor) as logout:
            await self._app(scope, receive, send)
        if logout.expired():
            with suppress(RuntimeError, OSError):  # the answer had begun, or the socket had closed
                if scope["type"] == "websocket":
                    await send({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION, "reason": "Logged out"})
                else:
                    await _refusal(request, HTTPStatus.UNAUTHORIZED, _LOG_IN[visitor.outside])(scope, receive, send)

    def _origin_of(self, scope: Scope, host: str) -> str | None:
        """The origin of our page under this host name, or None for a host that is not ours."""
        settings = self._remote.settings
        if f"https://{host}" == settings.public_url:
            return settings.public_url
        if _SECOND_LISTENER not in scope:
            return f"http://{host}" if host in self._own_hosts else None
        address, port = scope["server"]  # no name is taken, since a stranger's could be pointed at this machine
        return f"http://{host}" if settings.listen and host == f"{address}:{port}".removesuffix(":80") else None

    def _judge(self, request: HTTPConnection) -> Response | None:
        scope, host = request.scope, request.headers.get("host", "").lower()
        if not (origin := self._origin_of(scope, host)):
            remedy = "Use an address that `teamrun status` or `teamrun remote` prints."
            return _refusal(request, HTTPStatus.FORBIDDEN, f"This Host is not teamrun's. {remedy}")
        if request.headers.get("origin", origin) != origin:
            return _refusal(request, HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")
        proxied = host not in self._own_hosts or any(name in request.headers for name in _PROXY_HEADERS)
        outside = proxied or _SECOND_LISTENER in scope
        if scope["path"] == "/login" and scope.get("method") == "GET":
            return self._log_in(request, outside=outside, secure=origin.startswith("https:"))
        for_installing = scope.get("method") in {"GET", "HEAD"} and _INSTALL_FILES.fullmatch(scope["path"])
        # A query could name another machine, to which the request would be carried before any signature is checked.
        is_delivery = scope.get("method") == "POST" and _WEBHOOK.fullmatch(scope["path"]) and not scope["query_string"]
        if for_installing or is_delivery or self._admits(request, outside=outside):
            return None
        return _refusal(request, HTTPStatus.UNAUTHORIZED, _LOG_IN[outside])

    def _log_in(self, request: HTTPConnection, *, outside: bool, secure: bool) -> Response:
        code, held = request.query_params.get("code", ""), request.cookies.get(self._cookie, "")
        credential = self._access.redeem(code, request.headers.get("user-agent", ""), held, outside=outside)
        if not (credential or self._access.identify(held, outside=outside)):
            return _refusal(request, HTTPStatus.UNAUTHORIZED, f"This link is used or has expired. {_LOG_IN[outside]}")
        response = RedirectResponse("/", HTTPStatus.SEE_OTHER, {"Cache-Control": "no-store"})
        if credential:  # lax, so that a link in a notification opens logged in
            response.set_cookie(
                self._cookie, credential, max_age=COOKIE_DAYS * 86400, secure=secure, httponly=True, samesite="lax"
            )
        return response

    def _admits(self, request: HTTPConnection, *, outside: bool) -> bool:
        path, token = request.scope["path"], request.headers.get("authorization", "").removeprefix("Bearer ")
        for_codec = path.startswith("/codec/")
        if path.startswith("/mcp"):
            request.scope["agent"] = (
                None if outside or path not in {"/mcp", f"/mcp{USAGE_ROUTE}"} else self._keys.agent_of(token)
            )
            return request.scope["agent"] is not None
        if not outside and (same(token, self._keys.user_token) or (for_codec and same(token, self._keys.codec_token))):
            return True
        if not outside and path in {"/api/health", "/api/metrics"} and same(token, self._keys.monitoring_token):
            return not request.scope["query_string"]
        if _from_our_page(request) and not (outside and for_codec):
            request.scope["visitor"] = self._access.identify(request.cookies.get(self._cookie, ""), outside=outside)
        return visitor_of(request) is not None
