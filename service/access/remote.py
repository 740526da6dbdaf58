"""The ways in from beyond loopback. All are shut until the user opens one."""

import asyncio
import os
import re
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address

import psutil
import segno
from pydantic import Field, field_validator

from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.model import Model
from teamrun.service.access.login import CODE_SECONDS, Access
from teamrun.store.files import write_atomically
from teamrun.store.home import Home

RETRY_SECONDS = 5
_PUBLIC_URL = re.compile(r"(https://[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?)(:443|(:[1-9][0-9]{0,4}))?/?")
Serve = Callable[[socket.socket], Coroutine[None, None, None]]


class RemoteSettings(Model):
    listen: IPv4Address | None = None
    """An address of this machine to serve plain HTTP on, or 0.0.0.0 for all of them."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """The port to listen on. Left out: the last one used if that is free, else any."""
    public_url: str | None = None
    """The HTTPS address of a reverse proxy or tunnel that leads to the service's own port."""

    @field_validator("public_url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        if not url:
            return None
        if not (found := _PUBLIC_URL.fullmatch(url.strip().lower())):
            raise ValueError("must be https:// and a host, with no path, as in https://laptop.example.com")
        return found[1] + (found[4] or "")


class RemoteStatus(RemoteSettings):
    urls: list[str]
    """Where a phone may reach the page, best first."""
    target: str
    """What a reverse proxy or tunnel forwards to."""
    problem: str | None


class Pairing(Model):
    url: str
    svg: str
    qr: str
    """The SVG as a data: URI."""
    expires_at: datetime


def _addresses(listen: IPv4Address) -> list[str]:
    if not listen.is_unspecified:
        return [str(listen)]
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    cards = (card for name, card in psutil.net_if_addrs().items() if name in up)
    found = [IPv4Address(each.address) for card in cards for each in card if each.family == socket.AF_INET]
    return [str(address) for address in found if not (address.is_loopback or address.is_link_local)]


class Remote:
    def __init__(self, home: Home, url: str, access: Access) -> None:
        self._file = home.private / "remote.json"
        self._url = url
        self._access = access
        self._serve: asyncio.Future[Serve] = asyncio.Future()
        self._serving: asyncio.Task[None] | None = None
        self._changing = asyncio.Lock()
        self._problem: str | None = None
        self.settings = RemoteSettings()
        with suppress(FileNotFoundError, ValueError):  # shut is the safe way to be
            self.settings = RemoteSettings.model_validate_json(self._file.read_bytes())

    async def run(self, serve: Serve) -> None:
        """Keeps trying to listen, because after a reboot the address may not be the machine's yet."""
        self._serve.set_result(serve)
        while True:
            async with self._changing:
                if self.settings.listen and not self._serving:
                    try:
                        await self._listen(self.settings)
                    except TeamrunError as error:
                        self._problem = str(error)
            await asyncio.sleep(RETRY_SECONDS)

    def status(self) -> RemoteStatus:
        settings = self.settings
        addresses = _addresses(settings.listen) if settings.listen and self._serving else []
        urls = [*filter(None, [settings.public_url]), *(f"http://{each}:{settings.port}" for each in addresses)]
        return RemoteStatus(**dict(settings), urls=urls, target=self._url, problem=self._problem)

    async def change(self, wanted: RemoteSettings) -> RemoteStatus:
        """Applies new settings. If the new address cannot be used, the old ones stay."""
        async with self._changing:
            before = self.settings
            named, wanted = wanted, wanted.model_copy(update={"port": wanted.port or before.port})
            if (wanted.listen, wanted.port) != (before.listen, before.port) or not self._serving:
                try:
                    wanted.port = await self._listen_on_either(wanted, named)
                except TeamrunError:
                    with suppress(TeamrunError):
                        await self._listen(before)
                    raise
            self.settings = wanted
            if wanted != before:
                self._access.disconnect_outsiders()
                await asyncio.to_thread(write_atomically, self._file, wanted.model_dump_json())
        return self.status()

    async def _listen_on_either(self, preferred: RemoteSettings, otherwise: RemoteSettings) -> int | None:
        """The last port keeps a phone's bookmark good, but any connection may have been given it since."""
        try:
            return await self._listen(preferred)
        except TeamrunError:
            return await self._listen(otherwise)

    async def _listen(self, settings: RemoteSettings) -> int | None:
        if self._serving:
            self._serving.cancel()
            await asyncio.wait([self._serving])
        self._serving = self._problem = None
        if not settings.listen:
            return settings.port
        try:
            listener = socket.create_server((str(settings.listen), settings.port or 0))
        except OSError as error:
            raise TeamrunError(
                f"teamrun cannot listen on {settings.listen}, port {settings.port or 'any'}: "
                f"{os.strerror(error.errno or 0)}. Name an address of this machine and a free port."
            ) from None
        self._serving = asyncio.create_task((await self._serve)(listener))
        self._serving.add_done_callback(lambda _: listener.close())
        return int(listener.getsockname()[1])

    async def pair(self, url: str | None) -> Pairing:
        urls = self.status().urls
        if not urls:
            raise TeamrunError(
                self._problem
                or "No phone can reach this machine. Open a way in with `teamrun remote on`, on a network."
            )
        if url and url not in urls:
            raise BadInputError(f"teamrun is not served at {url}. Use one of: {', '.join(urls)}.")
        return await asyncio.to_thread(_draw, f"{url or urls[0]}/login?code={self._access.issue('phone')}")


def _draw(link: str) -> Pairing:
    code, expiry = segno.make_qr(link), datetime.now(UTC) + timedelta(seconds=CODE_SECONDS["phone"])
    return Pairing(
        url=link,
        svg=code.svg_inline(light="white", omitsize=True),
        qr=code.svg_data_uri(light="white", scale=6),
        expires_at=expiry,
    )
