"""What this machine publishes for the others: its announcement, and its global teams merged with theirs."""

import asyncio
import logging
import time

from teamrun.service.fleet.namespace import Announcement, Namespace
from teamrun.service.fleet.temporal_transport import SharedCipher
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.store.home import Home
from teamrun.store.teams.sync import LEDGER, Ledger, TeamSync

log = logging.getLogger(__name__)

LISTING_LAG_SECONDS = 20
"""How long Temporal's listing may take to show an announcement."""


class Announcer:
    def __init__(self, home: Home, temporal: TemporalConnection) -> None:
        self.note: str | None = None
        """What stands in the way, for the list of machines."""
        self._temporal = temporal
        self._teams = TeamSync(home)
        self._ledger: Ledger = {}
        self._merged: dict[str, str | None] = {}
        """The digest of the teams that were last taken from each machine."""
        self._announced: tuple[Announcement, float] | None = None

    async def merge_teams(self, theirs: Ledger) -> Ledger:
        return await asyncio.to_thread(self._teams.merge, theirs)

    async def has_edits(self) -> bool:
        return await self.merge_teams({}) != self._ledger

    async def update(
        self,
        namespace: Namespace,
        announcements: dict[str, Announcement],
        own: Announcement | None,
        cipher: SharedCipher | None,
    ) -> None:
        """Merges the others' teams, and announces any change. `own` is what Temporal lists for this machine."""
        digest = None
        if cipher:
            self._ledger = await self.merge_teams({})
            digest = cipher.digest(LEDGER.dump_json(self._ledger))
            for machine, theirs in announcements.items():
                if theirs.key == cipher.fingerprint and theirs.teams not in {digest, self._merged.get(machine)}:
                    self._ledger = await self.merge_teams(await namespace.teams_of(machine, cipher))
                    digest, self._merged[machine] = cipher.digest(LEDGER.dump_json(self._ledger)), theirs.teams
        key = cipher.fingerprint if cipher else None
        announcement = Announcement(
            name=self._temporal.machine, sealed=bool(self._temporal.sealer), key=key, teams=digest
        )
        lagging = (
            self._announced
            and self._announced[0] == announcement
            and time.monotonic() - self._announced[1] < LISTING_LAG_SECONDS
        )
        if own != announcement and not lagging:
            fits = await namespace.announce(announcement, self._ledger, cipher)
            self.note = None if fits else "The global teams are too large to go to other machines. Delete some."
            self._announced = announcement, time.monotonic()
        elif not self._announced:
            self.note = None

    def fail(self, note: str) -> None:
        if note != self.note:
            log.warning(note)
        self.note, self._announced = note, None
