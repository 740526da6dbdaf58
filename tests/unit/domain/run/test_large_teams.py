"""A run of a large team carries no more than it can still need."""

import pytest

from teamrun.domain.run.flow.past_visits import VISITS_KEPT
from tests.simulator.teams import team
from tests.simulator.world import World

STEPS = [f"s{number}" for number in range(2 * VISITS_KEPT)]
LONG_LOOP = (">".join(["start", *STEPS]), f"{STEPS[-1]}>end if ok", f"{STEPS[-1]}>s0 if !ok")


def go_round(world, first_writes=""):
    for step in STEPS:
        world.complete(step, ok=False, writing=first_writes * (step == "s0"))


def test_visits_that_nothing_can_come_back_to_are_let_go():
    world = World(team(*LONG_LOOP))
    go_round(world)
    assert list(world.state.root.left) == STEPS[-VISITS_KEPT:]


def test_an_agent_whose_console_is_open_keeps_its_visit():
    world = World(team(*LONG_LOOP, mode="team"))
    go_round(world)
    assert set(world.state.root.left) >= set(STEPS[1:])
    world.control("close-consoles")
    assert len(world.state.root.left) <= VISITS_KEPT + 1


@pytest.mark.parametrize(("second", "stall"), [("a spec", "no-progress"), ("another spec", None)])
def test_a_step_that_was_let_go_still_counts_towards_progress(second, stall):
    world = World(team(*LONG_LOOP))
    go_round(world, "a spec")
    go_round(world, second)
    assert world.stall == stall


@pytest.mark.parametrize(("instructions", "carried"), [("Test it.", []), ("Test {{context}}.", ["dev"])])
def test_a_brief_carries_earlier_results_only_to_a_step_that_quotes_them(instructions, carried):
    world = World(team("start>dev>qa>end", qa={"instructions": instructions}))
    world.complete("dev")
    assert [each.step for each in world.assignment("qa").earlier] == carried
