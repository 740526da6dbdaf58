"""What is kept of a run for the statistics, and how that adds up."""

import pytest

from teamrun.domain.insights.stats import Sums
from teamrun.domain.insights.tallies import tally
from teamrun.domain.team_parts import Check
from teamrun.domain.usage import Charge, Entry, Usage
from tests.simulator.teams import LINE, LOOP, team
from tests.simulator.world import World
from tests.unit.domain.run.test_items import build, racing


def tallied(world, ledger=()):
    return tally(world.view, world.state, list(world.record.visits.values()), ledger, world.now)


def test_only_checked_work_that_was_never_sent_back_has_passed_first_time():
    def play(paths, *verdicts, **options):
        world = World(team(*paths), **options)
        for verdict in verdicts:
            world.edit("dev")
            world.complete("dev")
            world.complete("qa", ok=verdict)
        found = tallied(world)
        return found.outcome, found.first_time, found.cycles, [step.first_time for step in found.steps]

    checked = {"project_check": Check(command="make test")}
    assert play(LOOP, True, **checked) == ("passed", True, 1, [True, True])
    assert play(LOOP, False, True, **checked) == ("passed", False, 2, [False, False])
    assert play(LINE, True) == ("unchecked", False, 1, [True, True])
    red = World(team(*LINE), **checked)
    red.checks = ["fail"] * 2
    red.complete("dev")
    red.complete("qa")
    assert [(tallied(red).outcome, step.first_time) for step in tallied(red).steps] == [("failed", False)] * 2


def test_each_attempt_counts_for_the_model_that_did_most_of_it():
    world = racing("best")
    replies = [("a", "large", 100, 2.0), ("a", "small", 5, 0.5), ("b", "small", 70, None)]
    ledger = [
        Entry(
            agent=world.agent(f"team/{item}/dev"),
            fact=Charge(key=model, at=world.now, tokens=tokens, cost_usd=cost, model=model),
        )
        for item, model, tokens, cost in replies
    ]
    world.wait(seconds=20)
    for item in "abc":
        build(world, item, reviewed=False)
    share = pytest.approx(world.state.stopwatch.by_step["team/*/dev"] / 3)
    steps = [step for step in tallied(world, ledger).steps if step.step == "team/*/dev"]
    assert [(step.model, step.tokens, step.cost_usd, step.seconds) for step in steps] == [
        ("large", 105, 2.5, share),
        ("small", 70, None, share),
        ("", None, None, share),
    ]


def test_what_is_unknown_lowers_no_mean_and_is_never_zero():
    priced, unknown = Sums.of(Usage(tokens=10, cost_usd=3)), Sums.of(Usage(seconds=8))
    assert (priced + unknown).mean == Usage(tokens=10, cost_usd=3, seconds=4, partial=True)
    assert (unknown + unknown).total == Usage(seconds=16)
