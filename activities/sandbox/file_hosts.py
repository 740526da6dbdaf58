"""Asks a package index where its files are, by following the link to one of them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from html import unescape
from urllib.parse import quote, urljoin, urlsplit

import httpx2

from teamrun.activities.sandbox.logins import Logins
from teamrun.activities.sandbox.package_managers import Index

ANSWER_SECONDS = 5
LONGEST_PAGE = 2**18
MOST_REDIRECTS = 5
_LINK = re.compile(r"""href=["']([^"']+)""")
_FAILURES = (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, LookupError, TypeError, AttributeError)


def host_of(url: str) -> str | None:
    """As a policy names it."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if name := parts.hostname:
            port = parts.port or ({"http": 80, "https": 443}.get(parts.scheme) if _is_loopback(name) else None)
            name = f"[{name}]" if ":" in name else name
            return (f"{name}:{port}" if port else name) if port or not _is_loopback(parts.hostname) else None
    return None


def _is_loopback(name: str | None) -> bool:
    return name in {"localhost", "127.0.0.1", "::1"}


def _proxy(url: str, shell: Mapping[str, str]) -> str | None:
    parts, lower = urlsplit(url), {name.lower(): value for name, value in shell.items()}
    direct = [name.strip().lstrip("*.") for name in lower.get("no_proxy", "").split(",") if name.strip()]
    if _is_loopback(parts.hostname) or any(f".{parts.hostname}".endswith(f".{name}") or not name for name in direct):
        return None
    return lower.get(f"{parts.scheme}_proxy") or lower.get("all_proxy") or None


class Inquiry:
    def __init__(self, index: Index, shell: Mapping[str, str]) -> None:
        self._index = index
        self._shell = shell
        self._base = index.url.rstrip("/") + "/"
        self.hosts: list[str] = []
        self.answered = False

    def run(self) -> None:
        with suppress(*_FAILURES):
            self._note(self._base)
            samples = {"python": self._python, "npm": self._npm, "cargo": self._cargo}.get(self._index.kind)
            if samples and (file := next(samples(), None)):
                self._get(file, whole=False)
            self.answered = True

    def _note(self, url: str) -> None:
        if (host := host_of(url)) and host not in self.hosts:
            self.hosts.append(host)

    def _login(self, url: str) -> tuple[dict[str, str], tuple[str, str] | None]:
        """The index's login goes to no other host."""
        logins, base = Logins(self._shell), httpx2.URL(self._base)
        if host_of(url) != host_of(self._base) or not url.startswith(f"{base.scheme}:"):
            return {}, None
        if self._index.kind == "npm" and (header := logins.of_registry(self._base)):
            return {"Authorization": header}, None
        return {}, (base.username, base.password) if base.username else logins.of_host(base.host)

    def _get(self, url: str, *, whole: bool = True) -> tuple[str, str]:
        """Where it ended, and the start of the page. Each host on the way is noted."""
        for _ in range(MOST_REDIRECTS):
            if self._is_local_detour(url):
                break
            self._note(url)
            headers, auth = self._login(url)
            headers["Accept"] = "text/html" if self._index.kind == "python" else "application/json"
            transport = httpx2.HTTPTransport(proxy=_proxy(url, self._shell))
            client = httpx2.Client(transport=transport, timeout=ANSWER_SECONDS, auth=auth)
            with closing(client), client.stream("GET", url, headers=headers) as response:
                if not response.is_redirect:
                    page = b""
                    for chunk in response.iter_bytes() if whole and response.is_success else ():
                        if len(page := page + chunk) > LONGEST_PAGE:
                            break
                    return url, page.decode(errors="replace")
                url = urljoin(url, response.headers["location"])
        return url, ""

    def _is_local_detour(self, url: str) -> bool:
        """An index elsewhere opens nothing on this machine, nor a cloud's link-local services."""
        name = urlsplit(url).hostname or ""
        is_local = _is_loopback(name) or name.startswith(("127.", "0.", "169.254.", "fe80:", "::"))
        return is_local and not _is_loopback(urlsplit(self._base).hostname)

    def _links(self, url: str) -> list[str]:
        place, page = self._get(url)
        return [urljoin(place, unescape(link)) for link in _LINK.findall(page)]

    def _python(self) -> Iterator[str]:
        """A mirror has pip. An index of a company's own packages is short enough to list."""
        yield from filter(_is_archive, self._links(f"{self._base}pip/"))
        listed = self._links(self._base)
        yield from filter(_is_archive, listed)
        for project in [link for link in listed if host_of(link) == host_of(self._base)][:3]:
            yield from filter(_is_archive, self._links(project))

    def _npm(self) -> Iterator[str]:
        yield from self._tarballs("semver")
        _, found = self._get(f"{self._base}-/v1/search?size=1&text={quote(self._index.scope or '*')}")
        for each in json.loads(found or "{}").get("objects", [])[:1]:
            yield from self._tarballs(each["package"]["name"])

    def _tarballs(self, package: str) -> list[str]:
        return re.findall(r'"tarball"\s*:\s*"([^"]+)"', self._get(self._base + quote(package, safe="@"))[1])

    def _cargo(self) -> Iterator[str]:
        if page := self._get(f"{self._base}config.json")[1]:
            place = json.loads(page)["dl"]
            yield place.partition("{")[0] if "{" in place else f"{place}/log/0.4.0/download"


def _is_archive(url: str) -> bool:
    return urlsplit(url).path.endswith((".whl", ".tar.gz", ".zip"))
