"""What this machine puts up for the others: its plate, and its global teams merged with theirs."""

import asyncio
import logging
import time

from teamrun.service.fleet.namespace import Namespace, Plate
from teamrun.service.fleet.temporal_transport import Envelope
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.store.home import Home
from teamrun.store.teams.sync import LEDGER, Ledger, TeamSync

log = logging.getLogger(__name__)

LISTING_LAG_SECONDS = 20
"""How long Temporal's listing may take to show a plate."""


class Sharing:
    def __init__(self, home: Home, temporal: TemporalConnection) -> None:
        self.note: str | None = None
        """What stands in the way, for the list of machines."""
        self._temporal = temporal
        self._teams = TeamSync(home)
        self._ledger: Ledger = {}
        self._merged: dict[str, str | None] = {}
        """The digest of the teams that were last taken from each machine."""
        self._put_up: tuple[Plate, float] | None = None

    async def merge(self, theirs: Ledger) -> Ledger:
        return await asyncio.to_thread(self._teams.merge, theirs)

    async def has_edits(self) -> bool:
        return await self.merge({}) != self._ledger

    async def share(
        self, namespace: Namespace, plates: dict[str, Plate], own: Plate | None, envelope: Envelope | None
    ) -> None:
        """Merges the others' teams, and announces any change. `own` is what Temporal lists for this machine."""
        digest = None
        if envelope:
            self._ledger = await self.merge({})
            digest = envelope.digest(LEDGER.dump_json(self._ledger))
            for machine, theirs in plates.items():
                if theirs.key == envelope.fingerprint and theirs.teams not in {digest, self._merged.get(machine)}:
                    self._ledger = await self.merge(await namespace.teams_of(machine, envelope))
                    digest, self._merged[machine] = envelope.digest(LEDGER.dump_json(self._ledger)), theirs.teams
        key = envelope.fingerprint if envelope else None
        plate = Plate(name=self._temporal.machine, sealed=bool(self._temporal.sealer), key=key, teams=digest)
        lagging = self._put_up and self._put_up[0] == plate and time.monotonic() - self._put_up[1] < LISTING_LAG_SECONDS
        if own != plate and not lagging:
            fits = await namespace.put_up(plate, self._ledger, envelope)
            self.note = None if fits else "The global teams are too large to go to other machines. Delete some."
            self._put_up = plate, time.monotonic()
        elif not self._put_up:
            self.note = None

    def fail(self, note: str) -> None:
        if note != self.note:
            log.warning(note)
        self.note, self._put_up = note, None
