"""A CLI confirms a text before it saves it, and may be killed between the two."""

import pytest

from tests.campaigns.faults import blows
from tests.simulator.teams import team
from tests.simulator.world import World
from tests.support.product import chain, step


def kill_and_forget(run, agent, words):
    """Leaves its conversation as it was before the text that holds these words."""
    conversation = run.acts("hear", agent)[-1]["conversation"]
    process, log = blows.consoles(run.product)[run.id, agent], run.product.logs / f"{conversation}.jsonl"
    process.suspend()
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(lines[: next(n for n, line in enumerate(lines) if words in line)]))
    process.kill()


@pytest.mark.parametrize("words", ["(step dev, cycle 1", "(step dev, cycle 2"])
def test_a_brief_that_was_not_saved_is_fetched_again(product, project, gate, words):
    cycles = int(words[-1])
    outcomes = [{"flags": {"again": True}}] * (cycles - 1) + [{"run": gate.command}]
    definition = chain(step("dev", *outcomes))
    definition["edges"].append({"from": "dev", "to": "dev", "when": {"again": True}})
    run = product.start(definition, project)
    gate.await_entries()
    kill_and_forget(run, "dev", words)
    gate.open()
    assert run.wait()["path"] == ["dev"] * cycles
    assert [act.get("recalled") for act in run.acts("hear") if words in act["text"]] == [True]
    assert not run.timeline("nudged")


def test_a_turn_on_a_message_is_taken_up_again_before_the_brief_that_waits():
    world = World(team("start>dev>qa>end", mode="team"))
    world.send("dev", "qa")
    world.complete("dev")
    world.console("qa").end(exit_code=-9)
    world.settle()
    turn = world.state.agents["qa"].turn
    assert (turn.began_by.purpose, turn.cut_short) == ("message", True)
    world.end_turn("qa")
    assert world.heard("qa") == ["message", "carry-on", "brief"]


def test_a_message_sent_again_after_a_crash_is_refused_though_the_run_has_moved_on():
    world = World(team("start>dev>qa>end", mode="team"))
    world.send("dev", "qa", ask=True)
    world.end_turn("dev")
    world.send("qa", "dev", text="This way.")
    world.complete("dev")
    world.console("qa").end(exit_code=-9)
    assert "already sent" in world.send("qa", "dev", text="This way.").message
    assert world.heard("dev") == ["brief", "message"]
