"""The digest and the statistics."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from teamrun.activities.resources import Resources
from teamrun.domain.insights.digest import Digest, DigestRun, Section, note_on
from teamrun.domain.insights.stats import Stats, Sums
from teamrun.domain.insights.tallies import Fate
from teamrun.domain.run.state import Outcome
from teamrun.domain.run.visit import StepStatus, Visit
from teamrun.domain.text import one_line, shorten
from teamrun.host.log_files import last_words
from teamrun.service.insights.tallier import Tallier
from teamrun.service.runs.queries import RunQueries
from teamrun.store.files import write_atomically
from teamrun.store.history.runs import RunDetail
from teamrun.store.history.tallies import Selection, Tallies

RUNS_LISTED = 50
NOTE_SHOWN = 500
FIRST_LOOK_BACK = timedelta(days=1)


def _complaint(visit: Visit) -> str:
    if visit.check and visit.check.is_red:
        return last_words(Path(visit.check.log), NOTE_SHOWN).rpartition("\n")[2]
    sources = visit.outgoing.sources if visit.outgoing else []
    return next((source.summary for source in sources if source.status is StepStatus.FAILED), "")


class Insights:
    def __init__(self, resources: Resources, queries: RunQueries) -> None:
        self._mark = resources.home.digest_mark
        self._runs = resources.runs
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
        until = await self.tallier.catch_up()
        return await asyncio.to_thread(
            self._digest, since or self._read_until() or until - FIRST_LOOK_BACK, until, inbox
        )

    def _failure_of(self, run: RunDetail) -> str:
        steps = [*run.failed_steps[:1], *(step.id for step in run.steps[:1])] if run.outcome is Outcome.FAILED else []
        last_visits = (visit for step in steps for visit in self._runs.visits(run.id, step)[-1:])
        return next(filter(None, map(_complaint, last_visits)), "")

    def _line(self, run: RunDetail) -> DigestRun:
        headline = run.task.strip().partition("\n")[0]
        words = {"task": headline, "note": run.unreachable or note_on(run), "detail": self._failure_of(run)}
        shared = {name: getattr(run, name) for name in DigestRun.model_fields.keys() - words.keys()}
        return DigestRun(**shared, **{name: shorten(one_line(text), NOTE_SHOWN) for name, text in words.items()})

    def _section(self, runs: list[RunDetail], count: int) -> Section:
        return Section(count=count, runs=[self._line(run) for run in runs[:RUNS_LISTED]])

    def _digest(self, since: datetime, until: datetime, inbox: list[RunDetail]) -> Digest:
        fates, still_open = self._tallies.fates_within(since, until), self._queries.open()

        def of_fate(fate: Fate, also: list[RunDetail]) -> Section:
            runs = self._queries.details(self._tallies.newest(fate, since, until, RUNS_LISTED)).values()
            return self._section([*also, *runs], len(also) + fates[fate])

        failed = of_fate(Fate.FAILED, [run for run in inbox if run.outcome is Outcome.FAILED and not run.status.closed])
        told = {run.id for run in failed.runs}
        waiting = [run for run in inbox if run.id not in told]
        spent = self._tallies.closed_within(since, until)
        return Digest(
            since=since,
            until=until,
            landed=of_fate(Fate.LANDED, []),
            offered=of_fate(Fate.OFFERED, [run for run in still_open if run.rests_watching]),
            unlanded=of_fate(Fate.UNLANDED, []),
            failed=failed,
            needs_you=self._section(waiting, len(waiting)),
            cancelled=fates[Fate.CANCELLED],
            at_work=sum(run.moving for run in still_open),
            closed=spent.runs,
            usage=spent.total,
            open_usage=sum((Sums.of(run.usage) for run in still_open), Sums()).total,
        )
