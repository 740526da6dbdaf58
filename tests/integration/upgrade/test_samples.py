"""What a release stored opens whole: its database is read through today's routes, and its open runs can go on."""

import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import httpx2
import pytest

from teamrun.activities.recording import record, stored_state
from teamrun.api.app import whole_api
from teamrun.domain.run import machine
from teamrun.domain.run.events import Answer
from teamrun.service.service import Service
from teamrun.service.temporal import embedded
from teamrun.store.history.records import Recorder
from teamrun.store.home import Home
from teamrun.store.keys import Keys
from tests.integration.upgrade.record import FOLDER, SAMPLES

URL = "http://127.0.0.1:1"


class Upgraded:
    """A service on a sample's database. It is never run, so the runs stay as they were stored."""

    def __init__(self, sample, folder):
        self.project, home = folder / "project", Home(folder / "user" / "teamrun")
        home.create()
        Keys(home).create()
        embedded.choose_ports(home)
        with closing(sqlite3.connect(home.history)) as database:
            database.executescript(sample.read_text().replace(FOLDER, str(folder)))
            rows = database.execute("select team, id, card, view, state from runs").fetchall()
            self.entries = database.execute("select run, body from entries order by id").fetchall()
            self.visits = database.execute("select run, body from visits order by id").fetchall()
        self.ids = {team: run for team, run, *_ in rows}
        self.details = {run: json.loads(card) | json.loads(seen) for _, run, card, seen, _ in rows}
        self.states = {run: json.loads(state) for _, run, *_, state in rows}
        self._app = whole_api()
        self._app.state.service = service = Service(home, URL)
        self.resources = service.resources

    async def get(self, path, **query):
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(self._app), base_url=URL) as client:
            response = await client.get(f"/api/{path}", params=query)
        assert response.is_success, response.text
        return response.json()


def like(old, new):
    """`new`, less the fields that were added since `old` was written."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: like(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(like, old, new))
    return new


async def nothing_of_a_run_is_lost(home, run):
    entries, visits = ([json.loads(body) for of, body in rows if of == run] for rows in (home.entries, home.visits))
    for old, new in [
        (home.details[run], await home.get(f"runs/{run}")),
        (entries, await home.get(f"runs/{run}/timeline")),
        (visits, [each["visit"] for each in await home.get(f"runs/{run}/steps")]),
        (home.states[run], home.resources.state(run).model_dump(mode="json")),
    ]:
        assert like(old, new) == old


async def runs_are_listed_and_reported(home):
    listed = [(run["team"], run["status"]) for run in await home.get("runs")]
    assert listed == [("At work", "running"), ("Parked", "waiting"), ("Finished", "finished")]
    assert [run["question"]["text"] for run in await home.get("inbox")] == ["Go on?"]
    reports = {team: await home.get(f"runs/{run}/report") for team, run in home.ids.items()}
    steps = {team: [each["step"] for each in report["steps"]] for team, report in reports.items()}
    assert steps == {"Finished": ["dev", "dev"], "Parked": ["plan", "ask"], "At work": ["spec", "build"]}
    assert "Untested on Sundays" in reports["Finished"]["markdown"]
    assert "Mind the cache." in (await home.get(f"runs/{home.ids['Finished']}/notes"))["text"]
    at_work = f"runs/{home.ids['At work']}"
    assert [letter["text"] for letter in await home.get(f"{at_work}/messages")] == ["Start with the parser."]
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


async def the_parked_run_takes_its_answer(home):
    run, now = home.ids["Parked"], datetime.now(UTC)
    state = stored_state(home.resources, run)
    news = machine.step(state, Answer(text="Yes"), now)
    await record(home.resources, Recorder(state).record(news))
    assert home.resources.runs.state(run).model_dump() == state.model_dump()
    assert (await home.get(f"runs/{run}"))["question"] is None
    assert (await home.get(f"runs/{run}/report"))["steps"][1]["exchange"]["answer"] == "Yes"


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.sql")), ids=lambda path: path.stem)
def test_a_released_database_opens_whole(sample, tmp_path):
    async def look():
        home = Upgraded(sample, tmp_path)
        for run in home.ids.values():
            await nothing_of_a_run_is_lost(home, run)
        await runs_are_listed_and_reported(home)
        await the_backlog_is_there(home)
        await the_parked_run_takes_its_answer(home)

    asyncio.run(look())
