"""What a release stored opens whole: its database is read through today's routes, and its open runs can go on."""

import asyncio
import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import httpx2
import pytest

from teamrun.activities.recording import stored_state, write_record
from teamrun.api.app import whole_api
from teamrun.domain.run import machine
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Answer
from teamrun.domain.run.execution import Record
from teamrun.domain.run.view import view
from teamrun.domain.team import NODE_TYPES, keys_of
from teamrun.service.service import Service
from teamrun.service.temporal import embedded
from teamrun.store.home import Home
from tests.integration.upgrade.samples import EVERY_SAMPLE, like, unpack

URL = "http://127.0.0.1:1"


class Upgraded:
    """A service on a sample's database. It is never run, so the runs stay as they were stored."""

    def __init__(self, sample, folder):
        self.project, home = folder / "project", Home(folder / "user" / "teamrun")
        unpack(sample, home, folder)
        embedded.choose_ports(home)
        with closing(sqlite3.connect(home.history)) as database:
            rows = database.execute("select team, id, card, view from runs").fetchall()
            self.entries = database.execute("select run, body from entries order by id").fetchall()
            self.visits = database.execute("select run, body from visits order by id").fetchall()
        self.ids = {team: run for team, run, *_ in rows}
        self.details = {run: json.loads(card) | json.loads(seen) for _, run, card, seen in rows}
        self._app = whole_api()
        self._app.state.service = service = Service(home, URL)
        self.resources, self.queries = service.resources, service.queries

    async def get(self, path, **query):
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(self._app), base_url=URL) as client:
            response = await client.get(f"/api/{path}", params=query)
        assert response.is_success, response.text
        return response.json()


def as_today(visit):
    """Two fields have new names, a branch is a scope, and a step has only the keys of its kind."""
    kept = {{"hold": "stall", "job": "command"}.get(key, key): value for key, value in visit.items() if key != "branch"}
    keys = keys_of(NODE_TYPES[visit["step"]["kind"]])
    return kept | {"step": {key: value for key, value in visit["step"].items() if key in keys}}


async def nothing_of_a_run_is_lost(home, run):
    entries, visits = ([json.loads(body) for of, body in rows if of == run] for rows in (home.entries, home.visits))
    detail, derived = home.details[run], view(Run(home.resources.state(run), datetime.now(UTC))).model_dump(mode="json")
    shown = await home.get(f"runs/{run}")
    derived["keptWork"] = [re.sub(r": commit it there.*", ".", note) for note in derived["keptWork"]]  # a new remedy
    if detail["status"] == "blocked":  # it is shown with its whole hand-off
        shown |= {key: detail[key] for key in ("stalled", "stalls")}
    for old, new in [
        (detail, shown),
        ({key: value for key, value in detail.items() if key in derived}, derived),
        (entries, await home.get(f"runs/{run}/timeline")),
        (list(map(as_today, visits)), [each["visit"] for each in await home.get(f"runs/{run}/steps")]),
    ]:
        assert like(old, new) == old
    for visit in [each for each in visits if each["checkpoint"]]:
        checkpoint = home.queries.checkpoint(run, visit["step"]["id"], visit["cycle"])
        assert (checkpoint.arrival.step.id, checkpoint.arrival.cycle) == (visit["step"]["id"], visit["cycle"])


async def runs_are_listed_and_reported(home):
    listed = [(run["team"], run["status"]) for run in await home.get("runs")]
    assert listed[:3] == [("At work", "running"), ("Parked", "waiting"), ("Finished", "finished")]
    assert (await home.get("inbox"))[0]["question"]["text"] == "Go on?"
    reports = {team: await home.get(f"runs/{run}/report") for team, run in home.ids.items()}
    steps = {team: [each["step"] for each in report["steps"]] for team, report in reports.items()}
    expected = {"Finished": ["dev", "dev"], "Parked": ["plan", "ask"], "At work": ["spec", "build"]}
    assert {team: steps[team] for team in expected} == expected
    assert "Untested on Sundays" in reports["Finished"]["markdown"]
    assert "Mind the cache." in (await home.get(f"runs/{home.ids['Finished']}/notes"))["text"]
    at_work = f"runs/{home.ids['At work']}"
    assert [message["text"] for message in await home.get(f"{at_work}/messages")] == ["Start with the parser."]
    assert (await home.get(f"{at_work}/team"))["nodes"][2]["script"][0]["seconds"] == 600


async def the_backlog_is_there(home):
    tickets = [await home.get(f"tickets/{number}") for number in (1, 2)]
    assert [(each["title"], each["column"]) for each in tickets] == [
        ("Mend the cache", "done"),
        ("Write the manual", "backlog"),
    ]
    (trigger,) = await home.get("triggers")
    shown = await home.get(f"triggers/{trigger['id']}")
    assert (shown["cron"], [each["run"] for each in shown["firings"]]) == ("0 0 29 2 *", [home.ids["Parked"]])


async def the_migration_has_tallied_as_the_service_would(home):
    def rows():
        with closing(sqlite3.connect(home.resources.home.history)) as database:
            return [
                [pytest.approx(row, abs=0.1) for row in database.execute(f"select * from {table} where run = ?", [run])]
                for table in ("run_tallies", "step_tallies")
            ]

    run = home.ids["Finished"]
    migrated = rows()
    (team,) = (await home.get("stats", team="finished"))["teams"]  # the last run to close is tallied again
    assert (team["runs"], team["cycles"], all(migrated)) == (1, 2, True)
    assert [[row.expected for row in table] for table in rows()] == migrated


async def the_parked_run_takes_its_answer(home):
    run, now = home.ids["Parked"], datetime.now(UTC)
    state = stored_state(home.resources, run)
    news = machine.step(state, Answer(text="Yes"), now)
    await write_record(home.resources, Record(state=state, news=news))
    assert home.resources.runs.state(run).model_dump() == state.model_dump()
    assert (await home.get(f"runs/{run}"))["question"] is None
    assert (await home.get(f"runs/{run}/report"))["steps"][1]["exchange"]["answer"] == "Yes"


@pytest.mark.parametrize("sample", EVERY_SAMPLE, ids=lambda path: path.name)
def test_a_released_database_opens_whole(sample, tmp_path):
    async def look():
        home = Upgraded(sample, tmp_path)
        for run in home.ids.values():
            await nothing_of_a_run_is_lost(home, run)
        await runs_are_listed_and_reported(home)
        await the_backlog_is_there(home)
        await the_migration_has_tallied_as_the_service_would(home)
        await the_parked_run_takes_its_answer(home)

    asyncio.run(look())
