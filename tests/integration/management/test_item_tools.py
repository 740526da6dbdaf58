"""Steering a run's items from the command line and through the management tools."""

import json

from tests.support.product import chain, step
from tests.support.runs import ended, stall

WRITES = 'echo "$TEAMRUN_ITEM_TASK" > $TEAMRUN_ITEM.txt; test $TEAMRUN_ITEM != bad'


def test_a_list_is_reviewed_and_its_items_are_dropped_added_and_taken(tools, product):
    part = chain({"id": "write", "kind": "command", "run": WRITES})
    build = {"id": "build", "kind": "team", "team": part, "each": "plan", "review": True}
    run = product.start(chain(step("plan"), build), tools.project)
    assert stall(run)["reason"] == "review-items", run.story()
    first, _ = product.json("items", run.id)
    assert (first["id"], first["status"], first["controls"]) == ("first", "queued", ["drop-item"])
    edited = json.dumps([first | {"task": "Reworded"}, {"id": "bad", "task": "Fails"}])
    assert "has 2 items" in product.cli("items", run.id, "--set", "-", stdin=edited).stdout
    assert "is the id of no item" in product.cli("items", run.id, "--add", "x", "--after", "nobody", code=2).stderr

    run.steer("resume")
    assert stall(run)["step"] == "build/bad/write"
    assert "write (command-failed)" in product.cli("items", run.id).stdout
    assert "+Fails" in run.get("diff", step="build/bad")["patch"]
    assert (
        "is for a person" in product.cli("items", run.id, "--drop", "bad", env={"TEAMRUN_RUN": run.id}, code=1).stderr
    )
    assert "Did you mean 'bad'?" in tools.refusal("team_steer_item", run=run.id, item="bda", action="drop")
    tools("team_add_items", run=run.id, items=["Third"])
    tools("team_steer_item", run=run.id, item="bad", action="drop")
    ended(run)
    assert tools("team_get_run", run=run.id)["items"] == {"build": "2 kept, 1 dropped"}
    assert tools("team_list_items", run=run.id)["items"][1]["controls"] == ["retry-item", "take-item"]
    assert (
        "## Items\n\n- build/bad: dropped. A person dropped it.\n- build/first: kept." in run.get("report")["markdown"]
    )

    product.cli("items", run.id, "--take", "build/bad")
    ended(run)
    assert [(tools.project / f"{name}.txt").read_text() for name in ("first", "bad")] == ["Reworded\n", "Fails\n"]
