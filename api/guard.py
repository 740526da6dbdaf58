"""Who gets in. Every request passes here, whatever its route."""

import secrets
import time
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from teamrun.store.keys import Keys, same

LOGIN_SECONDS = 120
COOKIE_DAYS = 30
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


class LoginCodes:
    """A link that logs a browser in works once, and briefly, as it is left in the browser's history."""

    def __init__(self) -> None:
        self._expiries: dict[str, float] = {}

    def issue(self) -> str:
        self._expiries = {code: at for code, at in self._expiries.items() if at > time.monotonic()}
        code = secrets.token_urlsafe()
        self._expiries[code] = time.monotonic() + LOGIN_SECONDS
        return code

    def redeem(self, code: str) -> bool:
        return self._expiries.pop(code, 0) > time.monotonic()


def _refusal(status: HTTPStatus, message: str) -> Response:
    return JSONResponse({"error": message}, status)


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys, url: str, codes: LoginCodes, landing: str) -> None:
        port = urlsplit(url).port
        self._app = app
        self._keys = keys
        self._codes = codes
        self._landing = landing
        self._hosts = {f"{name}:{port}" for name in _LOOPBACK_NAMES}
        self._cookie = f"teamrun-{port}"
        self._session = keys.derive("browser").hex()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        instead = self._judge(HTTPConnection(scope)) if scope["type"] != "lifespan" else None
        await (instead or self._app)(scope, receive, send)

    def _judge(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if host not in self._hosts:
            return _refusal(
                HTTPStatus.FORBIDDEN, "This Host is not teamrun's. Use the address that `teamrun status` prints."
            )
        if origin not in {None, f"http://{host}"}:
            return _refusal(HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")
        if request.scope["path"] == "/login" and self._codes.redeem(request.query_params.get("code", "")):
            response = RedirectResponse(self._landing, HTTPStatus.SEE_OTHER)
            response.set_cookie(
                self._cookie, self._session, max_age=COOKIE_DAYS * 86400, httponly=True, samesite="strict"
            )
            return response
        if self._admits(request):
            return None
        return _refusal(
            HTTPStatus.UNAUTHORIZED, "Log in with `teamrun ui`, or send the token from `teamrun token` as a bearer."
        )

    def _admits(self, request: HTTPConnection) -> bool:
        path, token = request.scope["path"], request.headers.get("authorization", "").removeprefix("Bearer ")
        if path == "/mcp":
            request.scope["agent"] = self._keys.agent_of(token)
            return request.scope["agent"] is not None
        if same(token, self._keys.user_token) or (path.startswith("/codec/") and same(token, self._keys.codec_token)):
            return True
        # A page on another port of this machine is the same site to a browser, which sends it the cookie too.
        ours = request.headers.get("sec-fetch-site", "none") in {"same-origin", "none"}
        return ours and same(request.cookies.get(self._cookie, ""), self._session)
