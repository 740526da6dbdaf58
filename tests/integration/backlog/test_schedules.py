import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from teamrun.domain.backlog.cron import next_time
from teamrun.service.temporal import embedded
from tests.integration.backlog.helpers import add_trigger, ok, outcomes, parking_team, refused, runs_in, try_trigger
from tests.integration.backlog.test_webhooks import deliver, issue
from tests.support.product import Run, until
from tests.support.temporal import stock_cli


def without_a_key(product):
    return {"TEMPORAL_ADDRESS": f"127.0.0.1:{embedded.remembered_ports(product.home).grpc}", "HOME": "/nonexistent"}


def keyless(product, trigger, *arguments):
    name = f"teamrun-trigger-{trigger['id']}"
    return stock_cli(without_a_key(product), "schedule", *arguments, "--schedule-id", name).stdout


def schedule(product, trigger):
    return json.loads(keyless(product, trigger, "describe", "--output", "json"))


def ticks_answered(product, trigger):
    query = f"TemporalScheduledById = 'teamrun-trigger-{trigger['id']}' AND ExecutionStatus = 'Completed'"
    counted = stock_cli(without_a_key(product), "workflow", "count", "--query", query, "--output", "json")
    return int(json.loads(counted.stdout).get("count", 0))


@pytest.mark.parametrize(
    ("after", "due"),
    [
        ("2027-03-27T12:00Z", "2027-03-28T01:00Z"),  # the clocks jump over 02:30
        ("2027-10-30T12:00Z", "2027-10-31T00:30Z"),  # 02:30 comes twice
        ("2027-10-31T00:30Z", "2027-11-01T01:30Z"),
        ("2027-10-31T01:10Z", "2027-11-01T01:30Z"),
    ],
)
def test_a_change_of_the_clocks_neither_drops_nor_doubles_a_time(after, due):
    assert next_time("30 2 * * *", "Europe/Paris", datetime.fromisoformat(after)) == datetime.fromisoformat(due)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cron": "61 * * * *"}, "bad minute"),
        ({"cron": "0 0 30 2 *"}, "no cron line"),
        ({"cron": "@daily", "timezone": "../Mars"}, "no time zone"),
        ({"cron": "@daily", "webhook": "github"}, "either"),
    ],
)
def test_a_faulty_schedule_is_refused_with_its_cause(product, project, fields, cause):
    assert cause in refused(try_trigger(product, project, agent="scripted", **{"timezone": "UTC", **fields}))


def test_an_edit_changes_only_what_it_names_and_is_checked_as_a_whole(product, project):
    trigger = add_trigger(product, project, team=parking_team(project), cron="0 3 29 2 *", timezone="UTC", task="Look.")
    edited = product.json("triggers", "edit", trigger["name"], "--agent", "scripted", cwd=project)
    assert (edited["team"], edited["agent"], edited["task"], len(edited["upcoming"])) == (None, "scripted", "Look.", 3)
    assert "letters, digits" in refused(product.http.patch(f"/api/triggers/{trigger['id']}", json={"name": "a/b"}))
    assert "Next" in product.cli("triggers", "pause", trigger["name"], cwd=project).stdout


def test_a_schedule_fires_in_its_time_zone_and_not_behind_its_own_run(product, project):
    zone = "Asia/Kathmandu"
    hour = datetime.now(ZoneInfo(zone)).hour
    cron = f"*/2 * {hour},{(hour + 1) % 24} * * *"
    trigger = add_trigger(product, project, cron=cron, timezone=zone, team=parking_team(project))
    until(lambda: {"started", "skipped"} <= set(outcomes(product, trigger)))
    until(lambda: ticks_answered(product, trigger))
    ok(product.http.delete(f"/api/triggers/{trigger['id']}"))
    [run] = runs_in(product, project)
    assert (run["triggeredBy"]["kind"], Run(product, run["id"]).wait()["workspace"]) == ("trigger", str(project))


def test_a_stranger_who_triggers_or_backfills_a_schedule_starts_nothing(product, project):
    hour = (datetime.now(UTC).hour + 12) % 24
    options = ("--cron", f"0 {hour} 13 * fri", "--timezone", "America/Lima", "--team", parking_team(project))
    trigger = product.json("triggers", "add", "Unlucky", *options, cwd=project)
    times = [datetime.fromisoformat(time) for time in schedule(product, trigger)["info"]["futureActionTimes"]]
    assert times[0] == datetime.fromisoformat(trigger["nextAt"])
    assert times[1:] == [next_time(trigger["cron"], "America/Lima", time) for time in times[:-1]]

    keyless(product, trigger, "trigger")
    # Two Fridays and a 13th in Lima, whatever the hour.
    weeks = ("--start-time", "2026-01-01T00:00:00Z", "--end-time", "2026-01-15T00:00:00Z")
    keyless(product, trigger, "backfill", *weeks, "--overlap-policy", "AllowAll")
    until(lambda: ticks_answered(product, trigger) >= 4)
    assert (outcomes(product, trigger), runs_in(product, project)) == ([], [])

    keyless(product, trigger, "toggle", "--pause")
    add_trigger(product, project, webhook="github", agent="scripted")  # any change has the Schedules looked at
    until(lambda: any("Unlucky is paused" in each["title"] for each in product.get("/api/notifications")))
    assert ok(product.http.post("/api/triggers/unlucky/resume"))["nextAt"]
    assert not schedule(product, trigger)["schedule"]["state"].get("paused")


def test_after_a_week_away_a_schedule_runs_once_and_an_accepted_delivery_is_not_lost(own_product, project):
    product, hour = own_product, (datetime.now(UTC).hour + 12) % 24
    product.env["SHELL"] = "/bin/sh"
    (slow_login := product.folder / ".profile").write_text("while [ -e ~/.profile ]; do sleep 0.5; done\n")
    fields = {"cron": f"* {hour} * * *", "timezone": "UTC", "team": parking_team(project)}
    eager, strict = add_trigger(product, project, **fields), add_trigger(product, project, **fields, catchUp=False)
    hook = add_trigger(product, project, webhook="github", team=fields["team"])
    assert deliver(hook, issue()).status_code == 202
    product.cli("stop")
    slow_login.unlink()
    for file in product.home.private.glob("temporal.db*"):
        file.unlink()
    with closing(sqlite3.connect(product.home.private / "history.db")) as database, database:
        week_ago = (datetime.now(UTC) - timedelta(days=7)).isoformat()
        database.execute(
            "update triggers set body = json_set(body, '$.nextAt', ?) where id != ?", [week_ago, hook["id"]]
        )

    until(
        lambda: [outcomes(product, each) for each in (eager, strict, hook)] == [["started"], ["skipped"], ["started"]]
    )
    assert len(runs_in(product, project)) == 2
    assert product.get(f"/api/triggers/{eager['id']}")["nextAt"] == eager["nextAt"]
    assert schedule(product, eager)["info"]["futureActionTimes"][0] == eager["nextAt"]
