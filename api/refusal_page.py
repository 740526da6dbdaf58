"""What a browser is shown when it is not let in. It can load none of the page's files, so this needs none."""

import html
import re

from starlette.responses import HTMLResponse

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>teamrun</title>
<body style="font: 15px/1.5 system-ui; max-width: 24em; margin: 30vh auto; padding: 0 1.5em">
<main><h1 style="font-size: 1.2em">teamrun cannot be opened here</h1><p>{message}</p></main>
"""
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}


def refusal_page(message: str, status: int) -> HTMLResponse:
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(message))
    return HTMLResponse(_PAGE.format(message=marked), status, _HEADERS)
