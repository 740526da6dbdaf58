"""Rewinds and forks into a loop, and what counts as progress in one."""

import pytest

from tests.support.product import Run, chain, step, team
from tests.support.runs import BUSY, briefed, call, changed, complete, ended

LOOP = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]


@pytest.fixture
def looped(product, project):
    """At its end, after two cycles."""
    dev = step("dev", {"run": "echo more >> app.txt"}, instructions="So far: {{context}}")
    qa = step("qa", {"flags": {"ok": False}, "report": {"details": "The first verdict."}}, {"flags": {"ok": True}})
    run = product.start(team([dev, qa], LOOP, maxCycles=2), project)
    ended(run)
    return run


def cycles(run):
    return [(each["visit"]["step"]["id"], each["visit"]["cycle"]) for each in run.get("steps") if not each["undone"]]


def test_undone_cycles_are_not_counted_by_a_later_rewind_or_fork(looped, project):
    whole = cycles(looped)
    for fields in ({"cycle": 1}, {}):
        looped.steer("rewind", step="dev", **fields)
        ended(looped)
        assert (cycles(looped), (project / "app.txt").read_text()) == (whole, "one\nmore\nmore\n")
    fork = Run(looped.product, looped.steer("fork", step="dev", cycle=1)["id"])
    ended(fork)
    assert cycles(fork) == whole


def test_a_rewind_or_fork_into_a_second_cycle_has_the_context_of_then(looped):
    def context(brief):
        return brief.partition("So far: ")[2].partition("These instructions")[0]

    then = context(looped.briefs("dev")[1])
    fork = Run(looped.product, looped.steer("fork", step="dev", cycle=2)["id"])
    looped.steer("rewind", step="dev", cycle=2)
    assert "The first verdict." in then
    assert context(briefed(fork, "dev")) == context(briefed(looped, "dev", 3)) == then


def test_an_attempt_that_was_rewound_keeps_its_own_diff(product, project):
    run = product.start(chain(step("dev", BUSY)), project)
    briefed(run, "dev")
    (project / "first.txt").touch()
    run.steer("rewind", step="dev")
    briefed(run, "dev", 2)
    (project / "second.txt").touch()
    assert [changed(run, visit=each["visit"]["id"]) for each in run.get("steps")] == [["A first.txt"], ["A second.txt"]]
    assert changed(run, step="dev") == ["A second.txt"]


def test_a_new_note_is_progress_even_if_the_completion_after_it_is_refused(product, project):
    nodes = [step("dev", BUSY), step("qa", {"flags": {"ok": False}})]
    run = product.start(team(nodes, LOOP, mode="team", maxCycles=9), project)
    for cycle, note in enumerate(["One idea.", "Another idea.", "Another idea."], 1):
        briefed(run, "dev", cycle)
        call(run, "dev", "team_post_note", text=note)
        complete(run, "dev", flags={"needs_input": True}, refused=True)
        complete(run, "dev")
        run.steer("close-consoles")  # its turn would go on for minutes
        run.product.http.post(f"/api/runs/{run.id}/resume", json={})
    assert (run.wait()["stalled"]["reason"], run.get()["path"].count("dev")) == ("no-progress", 3)
