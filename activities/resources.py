"""What the activities of one machine share."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from teamrun.activities.change_feed import ChangeFeed
from teamrun.activities.starts import Starts
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.landing import Landing
from teamrun.domain.launch import Inputs, Plan
from teamrun.domain.publishing import PullRequest
from teamrun.domain.run.commands import Command
from teamrun.domain.run.context import Entry
from teamrun.domain.run.logins import Limit
from teamrun.domain.run.results import Result
from teamrun.domain.run.state import State
from teamrun.domain.run.view import RunView
from teamrun.domain.settings import Settings
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.usage import Spending, Usage
from teamrun.store.history.database import Database
from teamrun.store.history.documents import Documents
from teamrun.store.history.notes import Notes
from teamrun.store.history.runs import Runs
from teamrun.store.history.workspaces import Workspaces
from teamrun.store.home import Home
from teamrun.store.keys import Keys
from teamrun.store.settings import load_settings

RUNS_CACHED = 128
SET_UPS_AT_ONCE = max(2, (os.cpu_count() or 1) // 2)
LOOKS_AT_ONCE = 2
Seen = TypeVar("Seen", bound=RunView)


def _is_past(note: str, landing: Landing, workspace: str | None) -> bool:
    """Whether a note tells of work that no longer waits. For a run that 0.2 closed, the landing has no note."""
    names_it = re.search(rf"on branch {re.escape(landing.branch)}[:,.] ", note)
    return note == landing.note or bool(names_it and workspace and not Path(workspace).exists())


def _with_records(
    seen: Seen, spending: Spending | None, pull_request: PullRequest | None, landing: Landing | None, heir: str | None
) -> Seen:
    def timed(spent: Usage | None, time: Usage | None) -> Usage:
        return (spent or Usage()).model_copy(update={"seconds": time.seconds if time else 0})

    records: dict[str, object] = {"pull_request": seen.pull_request or pull_request, "landing": landing}
    going_on = ["follow-up", "review"] if seen.workspace else []
    if seen.status.closed:
        records["controls"] = going_on
    if landing and heir:
        note = f"Run {heir} has gone on with its work on the branch {landing.branch}."
        records |= {"continued_by": heir, "controls": [], "landing": landing.model_copy(update={"note": note})}
        records["kept_work"] = [note, *(each for each in seen.kept_work if each != landing.note)]
    elif landing and landing.waits and seen.status.closed:
        records["controls"] = going_on + ([] if pull_request else ["merge"])
    elif landing:
        records["kept_work"] = [note for note in seen.kept_work if not _is_past(note, landing, seen.workspace)]
        records["landing"] = landing.model_copy(update={"note": ""})
    if spending:
        times = seen.usage_by_step
        records["usage"] = timed(spending.total, seen.usage)
        records["usage_by_step"] = {s: timed(spending.by_step.get(s), times.get(s)) for s in times | spending.by_step}
    return seen.model_copy(update=records)


@dataclass(frozen=True)
class LatestRecord:
    state: State
    view: RunView
    number: int

    @property
    def run(self) -> str:
        return self.state.run


@dataclass(frozen=True)
class Executing:
    """A check or a set-up command that the host is running."""

    run: str
    key: str
    purpose: str
    command: str
    log: Path
    since: datetime

    def serves(self, awaited: str | None) -> bool:
        """Whether it is that command of the run's, or its set-up."""
        return self.key.removesuffix("-set-up") == awaited


@dataclass(frozen=True)
class AllOwn:
    """All that had changed from the baseline to these files was the run's work, done by visits up to this one."""

    baseline: Snapshot
    files: Snapshot
    visit: int


class Resources:
    """Nothing here that is only in memory matters after a crash."""

    def __init__(self, home: Home, url: str) -> None:
        database = Database(home.history)
        self.database = database
        self.home = home
        self.url = url
        self.keys = Keys(home)
        self.runs = Runs(database)
        self.workspaces = Workspaces(database)
        self.documents = Documents(database)
        self.notes = Notes(database)
        self.feed = ChangeFeed()
        self.latest: dict[str, LatestRecord] = {}
        """Each open run as of its last record, even one that the database refused."""
        self.all_own: dict[str, AllOwn] = {}
        """By run, as of its last whole brief."""
        self.limits: dict[str, Limit] = {}
        """The last that any run has learnt, by login."""
        self.publishing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """By run, for as long as somebody opens its pull request, merges it or undoes its restore."""
        self.checking_out: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        """By run and step, for as long as its own checkout is being made or put away."""
        self.remaking = asyncio.Lock()
        """Parallel steps may all find that their run's worktree is gone."""
        self.starts = Starts()
        self.setting_up = asyncio.Semaphore(SET_UPS_AT_ONCE)
        self.asking_github = asyncio.Semaphore(LOOKS_AT_ONCE)
        self.executing: dict[Path, Executing] = {}
        """By log."""
        self.executions: dict[str, tuple[int, str | None]] = {}
        self.commands: dict[str, dict[str, tuple[Command, asyncio.Task[Result]]]] = {}
        """Those begun, by run and key, until the run's record shows that it has their results."""
        self.add_up_usage: Callable[[str], Awaitable[None]] | None = None
        """Brings a run's spending up to date. The service's ledger sets it."""
        self.plan: Callable[[str, int], Plan] = lru_cache(RUNS_CACHED)(lambda run, n: self.documents.get(run, Plan, n))
        self.inputs = lru_cache(RUNS_CACHED)(lambda run: self.documents.get(run, Inputs))

    def state(self, run: str) -> State:
        """As last recorded, even if the database refused that."""
        latest = self.latest.get(run)
        return latest.state if latest else self.runs.state(run)

    def forget_commands(self, state: State) -> None:
        begun = self.commands.get(state.run, {})
        for key in [key for key in begun if key not in state.pending and int(key) <= state.counter]:
            del begun[key]

    def forget(self, run: str) -> None:
        """Let go of a run that has closed."""
        self.commands.pop(run, None)
        self.all_own.pop(run, None)
        del self.latest[run]
        self.executions.pop(run, None)

    def tell(self, runs: Iterable[str], kind: str, text: str, detail: str = "") -> None:
        """Adds to their timelines, from outside their workflows."""
        for run in runs:
            self.runs.add_entry(run, Entry(at=datetime.now(UTC), kind=kind, text=text, detail=detail))
            self.feed.publish(run)

    def project(self, run: str) -> Path:
        return Path(self.inputs(run).folder)

    def spending(self, run: str) -> Spending:
        return self.documents.find(run, Spending) or Spending()

    def with_records(self, seen: Seen) -> Seen:
        """With what is kept beside the workflow: tokens, cost, the pull request and what is merged."""
        return self.each_with_records([seen])[0]

    def each_with_records(self, runs: Sequence[Seen]) -> list[Seen]:
        ids = [run.id for run in runs]
        spent, opened = self.documents.of_runs(ids, Spending), self.documents.of_runs(ids, PullRequest)
        left = self.documents.of_runs(ids, Landing)
        waiting = [run for run, landing in left.items() if landing.waits]
        heirs = self.runs.successors(waiting) if waiting else {}
        return [_with_records(r, spent.get(r.id), opened.get(r.id), left.get(r.id), heirs.get(r.id)) for r in runs]

    def _todays_settings(self, run: str) -> KeptSettings:
        inputs = self.inputs(run)
        return KeptSettings.of(load_settings(self.home, Path(inputs.folder)), inputs.folder, inputs)

    def kept_settings(self, run: str) -> KeptSettings:
        """A run that 0.2 started keeps those that it first finds."""
        if not (kept := self.documents.find(run, KeptSettings)):
            self.documents.put(run, kept := self._todays_settings(run))
        return kept

    def settings(self, run: str) -> Settings:
        """Those in force for the run. What is done for a closed one, such as a late merge, follows today's."""
        kept = self._todays_settings(run) if self.state(run).closed else self.kept_settings(run)
        return kept.over(load_settings(self.home, None))


RESOURCES: ContextVar[Resources] = ContextVar("resources")
