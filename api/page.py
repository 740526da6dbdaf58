"""Serves the built page. Its policy lets it run only its own scripts and talk only to this service."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from teamrun.domain.errors import UnavailableError

BUILT = Path(__file__).with_name("static")
SCREENS = {".", "inbox", "runs", "teams", "library", "settings", "board", "triggers", "digest", "stats"}
_HEADERS = {
    # xterm.js and Mantine write style elements, and xterm.js takes no nonce. The highlighter is WebAssembly.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; font-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Page(StaticFiles):
    """Answers whatever no route does."""

    def __init__(self) -> None:
        super().__init__(directory=BUILT, check_dir=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/api/"):
            raise HTTPException(404)
        if not (BUILT / "index.html").exists():
            raise UnavailableError("The page is not built in this checkout. Run `make page`.")
        await super().__call__(scope, receive, send)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response("index.html" if path.partition("/")[0] in SCREENS else path, scope)
        hashed = path.startswith("assets/")
        response.headers.update(_HEADERS | {"Cache-Control": "max-age=31536000, immutable" if hashed else "no-cache"})
        return response
