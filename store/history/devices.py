"""The browsers and phones that are logged in. Only a hash of each one's credential is kept."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import delete, insert, select, update

from teamrun.domain.errors import NotFoundError
from teamrun.domain.model import Model
from teamrun.store.history import tables
from teamrun.store.history.database import Database
from teamrun.store.keys import same

DeviceKind = Literal["browser", "phone"]
_devices = tables.devices.c


class Device(Model):
    id: str
    name: str
    kind: DeviceKind
    """A `browser` is let in only on this machine. A `phone` is whatever was paired."""
    created_at: datetime
    last_seen: datetime


def _digest(credential: str) -> str:
    return hashlib.sha256(credential.encode(errors="replace")).hexdigest()


class Devices:
    def __init__(self, database: Database, idle_limit: timedelta) -> None:
        self._transaction = database.transaction
        self._idle_limit = idle_limit

    def _unless_expired(self, body: str) -> Device | None:
        device = Device.model_validate_json(body)
        return None if datetime.now(UTC) - device.last_seen > self._idle_limit else device

    def add(self, name: str, kind: DeviceKind) -> str:
        """Adds a device, and returns its credential."""
        now = datetime.now(UTC)
        device = Device(id=secrets.token_hex(4), name=name, kind=kind, created_at=now, last_seen=now)
        credential = f"{device.id}.{secrets.token_urlsafe()}"
        with self._transaction() as connection:
            row = {"id": device.id, "digest": _digest(credential), "body": device.model_dump_json()}
            connection.execute(insert(tables.devices), row)
        return credential

    def holder(self, credential: str) -> Device | None:
        query = select(_devices.digest, _devices.body).where(_devices.id == credential.partition(".")[0])
        with self._transaction() as connection:
            row = connection.execute(query).first()
        return self._unless_expired(row.body) if row and same(_digest(credential), row.digest) else None

    def touch(self, device: Device) -> None:
        body = device.model_copy(update={"last_seen": datetime.now(UTC)}).model_dump_json()
        with self._transaction() as connection:
            connection.execute(update(tables.devices).where(_devices.id == device.id).values(body=body))

    def listing(self) -> list[Device]:
        """The devices, last seen first."""
        with self._transaction() as connection:
            found = [self._unless_expired(body) for body in connection.scalars(select(_devices.body))]
        return sorted(filter(None, found), key=lambda each: each.last_seen, reverse=True)

    def remove(self, device: str) -> Device:
        with self._transaction() as connection:
            body = connection.scalar(delete(tables.devices).where(_devices.id == device).returning(_devices.body))
        if not body:
            raise NotFoundError(f'There is no device "{device}". `teamrun devices` lists them.')
        return Device.model_validate_json(body)

    def subscribe(self, device: str, subscription: str | None) -> None:
        """A browser that logs in anew brings its subscription along, and must not then be told twice."""
        with self._transaction() as connection:
            if subscription:
                earlier = update(tables.devices).where(_devices.subscription == subscription)
                connection.execute(earlier.values(subscription=None))
            connection.execute(update(tables.devices).where(_devices.id == device).values(subscription=subscription))

    def unsubscribe(self, subscription: str) -> None:
        with self._transaction() as connection:
            holder = update(tables.devices).where(_devices.subscription == subscription)
            connection.execute(holder.values(subscription=None))

    def subscriptions(self) -> dict[str, str]:
        """The web push subscriptions, by device."""
        query = select(_devices.id, _devices.body, _devices.subscription).where(_devices.subscription.is_not(None))
        with self._transaction() as connection:
            rows = connection.execute(query).all()
        return {row.id: row.subscription for row in rows if self._unless_expired(row.body)}
