"""What a browser shows in place of the page when it is not let in. It needs no other file, as none would be served."""

import re
from html import escape
from http import HTTPStatus

from starlette.responses import HTMLResponse

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title} · teamrun</title>
<style>
body {{ font: 15px/1.5 system-ui; max-width: 24em; margin: 28vh auto 0; padding: 0 1.5em; text-align: center }}
h1 {{ font-size: 1.2em }}
code {{ padding: 2px 5px; white-space: nowrap; background: #8883; border-radius: 4px }}
a {{ display: inline-block; padding: 8px 16px; color: #fff; text-decoration: none; background: #3b5bdb;
  border-radius: 6px }}
</style>
<main><h1>{title}</h1><p>{message}</p><a href="/">Try again</a></main>
</html>
"""


def refusal_page(message: str, status: int) -> HTMLResponse:
    title = "You are not logged in" if status == HTTPStatus.UNAUTHORIZED else "teamrun cannot be opened here"
    marked_up = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message))
    return HTMLResponse(_PAGE.format(title=title, message=marked_up), status, _HEADERS)
