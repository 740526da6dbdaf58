"""Logging devices in and out."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from teamrun.domain.errors import UnavailableError
from teamrun.store.history.devices import Device, DeviceKind, Devices

CODE_SECONDS: dict[DeviceKind, int] = {"browser": 120, "phone": 300}
IDLE_LIMIT = timedelta(days=90)
"""A login ends once it has been unused for this long."""
SEEN_EVERY = timedelta(minutes=10)
# A browser also names those that it descends from, so the first match counts.
_SYSTEMS = {name: name for name in ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")}
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "Chrome": "Chrome", "CriOS": "Chrome", "Safari": "Safari"}


@dataclass(frozen=True)
class Visitor:
    device: Device
    outside: bool


def _name(user_agent: str) -> str:
    found = (next((known[mark] for mark in known if mark in user_agent), None) for known in (_BROWSERS, _SYSTEMS))
    return " on ".join(filter(None, found)) or "Unknown browser"


class Access:
    def __init__(self, devices: Devices) -> None:
        self.devices = devices
        self._codes: dict[str, tuple[DeviceKind, float]] = {}
        self._requests: dict[asyncio.Timeout, Visitor] = {}

    def issue(self, kind: DeviceKind) -> str:
        """A login code. It works once, and briefly, as it is left in a browser's history or on a screen."""
        now = time.time()  # unlike the monotonic clock, it runs while the machine sleeps
        self._codes = {code: grant for code, grant in self._codes.items() if grant[1] > now}
        code = secrets.token_urlsafe(24)
        self._codes[code] = kind, now + CODE_SECONDS[kind]
        return code

    def redeem(self, code: str, user_agent: str, held: str, *, outside: bool) -> str | None:
        """The credential for whoever brings the code. One who is logged in already keeps `held`."""
        kind, expiry = self._codes.pop(code, ("browser", 0))
        if expiry <= time.time() or (outside and kind == "browser"):
            return None
        return held if self.identify(held, outside=outside) else self.devices.add(_name(user_agent), kind)

    def identify(self, credential: str, *, outside: bool) -> Visitor | None:
        device = self.devices.holder(credential) if credential else None
        if not device or (outside and device.kind == "browser"):
            return None
        if datetime.now(UTC) - device.last_seen > SEEN_EVERY:
            with suppress(UnavailableError):  # a full disk must not lock the user out
                self.devices.touch(device)
        return Visitor(device, outside)

    @asynccontextmanager
    async def until_logged_out(self, visitor: Visitor) -> AsyncIterator[asyncio.Timeout]:
        """Cuts the block short once the visitor is logged out. The timeout that it yields has then expired."""
        cut = asyncio.timeout(None)
        try:
            async with cut:
                self._requests[cut] = visitor
                yield cut
        except TimeoutError:
            if not cut.expired():
                raise
        finally:
            self._requests.pop(cut, None)

    def revoke(self, device: str) -> Device:
        removed = self.devices.remove(device)
        self._disconnect(lambda visitor: visitor.device.id == device)
        return removed

    def disconnect_outsiders(self) -> None:
        self._disconnect(lambda visitor: visitor.outside)

    def _disconnect(self, unwanted: Callable[[Visitor], bool]) -> None:
        self._codes.clear()  # one of them may have asked for a code
        for cut, visitor in self._requests.items():
            if unwanted(visitor) and not cut.expired():
                cut.reschedule(0)
