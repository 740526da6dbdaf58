"""What a run knows of a team step's calls and items. The items' words are in the store."""

from enum import StrEnum
from typing import Any

from pydantic import SerializerFunctionWrapHandler, model_serializer

from teamrun.domain.candidates import Candidate, Combined
from teamrun.domain.checks import CheckResult
from teamrun.domain.flags import Flags
from teamrun.domain.merge_queue import MergeQueue, Verdict
from teamrun.domain.model import Model
from teamrun.domain.run.visit import Handoff
from teamrun.domain.snapshot import Snapshot

DEMANDED = "asked"
"""The listing of an item that is added to meet a demand, after the others have closed. Its id begins with this
too, and it has no stored words."""
MENDING = "mend"
"""Likewise, of one that is added where the item around its list does not merge."""


class Fate(StrEnum):
    QUEUED = "queued"
    OPEN = "open"
    KEPT = "kept"
    DROPPED = "dropped"
    FAILED = "failed"

    @property
    def closed(self) -> bool:
        return self not in {Fate.QUEUED, Fate.OPEN}


class Listed(Model):
    """An item in its list. It is all that remains of one that has closed.

    Its sequences are tuples, since pydantic copies a mutable default for each item of each record.
    """

    listing: str
    """With its id, the key of its words in the store."""
    after: tuple[str, ...] = ()
    provider: str | None = None
    model: str | None = None
    fate: Fate = Fate.QUEUED
    scope: str | None = None
    """While it is open."""
    note: str = ""
    lacks: str | None = None
    """It never started, since this item, which it comes after, was not kept."""
    reports: tuple[str, ...] = ()
    """Those that it ended on."""
    saved: tuple[str, str] | None = None
    """The two trees between which its work lies, if that may yet be taken."""
    taken: bool = False
    """A person has asked for its work as it is."""
    heard: int = 0
    """Once it has closed: the entry of the timeline up to which its work has met all demands."""

    @model_serializer(mode="wrap")
    def _lean(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A state may hold a thousand."""
        return {key: value for key, value in dump(self).items() if value}

    def requeue(self) -> None:
        self.fate, self.scope, self.note, self.lacks, self.taken = Fate.QUEUED, None, "", None, False


class Split(Model):
    """The items of one entry into a team step."""

    id: int
    handed: Handoff = Handoff()
    """To the step, and so to each item, also one that starts after the run has gone on."""
    items: dict[str, Listed] = {}
    is_listed: bool = False
    is_reviewed: bool = False
    files: Snapshot | None = None
    """The workspace as last seen."""
    queue: MergeQueue = MergeQueue()
    combined: Combined | None = None
    """What the queue's trial is of."""
    combined_by: str = ""
    """The key of the command that it came of."""
    winner: str | None = None
    """Of a race: the item whose work is wanted."""
    judgement: str | None = None
    """The judge's report."""
    first_landing: int | None = None
    """The number of its visit."""
    flags: list[Flags] = []
    """Each distinct set that a kept item has ended on, as far as the step's connections test them."""
    risks: list[str] = []
    whole: CheckResult | None = None
    """The check of all the merges together, where a red base kept each from being checked."""
    report: str | None = None
    """The step's own, once every item has closed."""

    @property
    def checkout(self) -> str:
        """The name of the one in which merged files are checked."""
        return f"{self.id}.merged"

    def add_mending(self, items: dict[str, Listed]) -> None:
        """For work that does not merge. After a race, they run alone on the winner's work, with its provider."""
        if winner := self.items.get(self.winner or ""):
            cast = {"provider": winner.provider, "model": winner.model}
            items = {name: item.model_copy(update=cast) for name, item in items.items()}
            self.items, self.flags = {}, []
            self.winner = self.judgement = self.first_landing = None
        self.items |= items

    def drop_queued(self, note: str) -> None:
        for name in self.with_fate(Fate.QUEUED):
            self.items[name].fate, self.items[name].note = Fate.DROPPED, note

    def with_fate(self, *fates: Fate) -> list[str]:
        return [name for name, item in self.items.items() if item.fate in fates]


class Call(Model):
    """What makes a scope a copy of a called team."""

    step: str
    place: str
    inputs: dict[str, str] = {}
    """Only where a question may quote them."""
    relay: str | None = None


class Clash(Model):
    """Why the merge queue sent an item back."""

    verdict: Verdict
    earlier_base: str
    remarks: list[str] = []
    is_brought_in: bool = False
    """The item's worktree has got what it clashes with."""


class OpenItem(Model):
    id: str
    split: int
    checkout: str
    """The name of its worktree."""
    since: int
    """Its visits are numbered after this."""
    base: str | None = None
    """The tree from which its work is measured."""
    path: list[str] = []
    writer: str | None = None
    """The step that a clash goes back to: the last to change files before the first review."""
    is_reviewed: bool = False
    candidate: Candidate | None = None
    clash: Clash | None = None
    """The latest."""
    conflicted: list[str] = []
    """The files that have been given conflict markers."""
