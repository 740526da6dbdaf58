"""The digest and the statistics."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from teamrun.activities.resources import Resources
from teamrun.domain.insights.digest import Digest, DigestRun, Section, note_on
from teamrun.domain.insights.stats import Stats, Sums
from teamrun.domain.insights.tallies import Fate
from teamrun.domain.run.state import Outcome
from teamrun.domain.text import shorten
from teamrun.service.insights.tallier import Tallier
from teamrun.service.runs.queries import RunQueries
from teamrun.store.files import write_atomically
from teamrun.store.history.runs import RunDetail
from teamrun.store.history.tallies import Selection, Tallies

RUNS_LISTED = 50
NOTE_SHOWN = 500
FIRST_LOOK_BACK = timedelta(days=1)


def _line(run: RunDetail) -> DigestRun:
    shared = {name: getattr(run, name) for name in DigestRun.model_fields.keys() - {"note"}}
    return DigestRun(**shared, note=shorten(run.unreachable or note_on(run), NOTE_SHOWN))


def _section(runs: list[RunDetail], count: int) -> Section:
    return Section(count=count, runs=[_line(run) for run in runs[:RUNS_LISTED]])


class Insights:
    def __init__(self, resources: Resources, queries: RunQueries) -> None:
        self._mark = resources.home.digest_mark
        self._queries = queries
        self._tallies = Tallies(resources.database)
        self.tallier = Tallier(resources, self._tallies)

    async def stats(self, selection: Selection) -> Stats:
        await self.tallier.catch_up()
        return await asyncio.to_thread(self._tallies.stats, selection)

    def _read_until(self) -> datetime | None:
        with suppress(FileNotFoundError, ValueError):
            return datetime.fromisoformat(self._mark.read_text())
        return None

    def mark_read(self, until: datetime) -> datetime:
        """The mark never goes back, nor past the present."""
        mark = max(min(until, datetime.now(UTC)), self._read_until() or datetime.min.replace(tzinfo=UTC))
        write_atomically(self._mark, mark.isoformat())
        return mark

    async def digest(self, since: datetime | None, inbox: list[RunDetail]) -> Digest:
        until = datetime.now(UTC)
        await self.tallier.catch_up()
        return await asyncio.to_thread(
            self._digest, since or self._read_until() or until - FIRST_LOOK_BACK, until, inbox
        )

    def _digest(self, since: datetime, until: datetime, inbox: list[RunDetail]) -> Digest:
        closed, still_open = self._tallies.closed_within(since, until), self._queries.open()

        def of_fate(fate: Fate, also: list[RunDetail]) -> Section:
            runs = self._queries.details(self._tallies.newest(fate, since, until, RUNS_LISTED)).values()
            return _section([*also, *runs], len(also) + closed.get(fate, Sums()).runs)

        failed = of_fate(Fate.FAILED, [run for run in inbox if run.outcome is Outcome.FAILED and not run.status.closed])
        told = {run.id for run in failed.runs}
        waiting = [run for run in inbox if run.id not in told]
        spent = sum(closed.values(), Sums())
        return Digest(
            since=since,
            until=until,
            landed=of_fate(Fate.LANDED, []),
            offered=of_fate(Fate.OFFERED, []),
            failed=failed,
            needs_you=_section(waiting, len(waiting)),
            cancelled=closed.get(Fate.CANCELLED, Sums()).runs,
            at_work=sum(run.moving for run in still_open),
            closed=spent.runs,
            usage=spent.total,
            open_usage=sum((Sums.of(run.usage) for run in still_open), Sums()).total,
        )
