"""Any team, under any order of events. TEAMRUN_EXAMPLES=5000 searches longer."""

import os
from itertools import chain
from random import Random

from hypothesis import Phase, example, find, given, settings
from hypothesis import strategies as st

from teamrun.domain.snapshot import Worktree
from teamrun.domain.team_parts import Check
from tests.simulator.chaos import WatchedWorld, bring_to_an_end, random_team, stir
from tests.simulator.races import race
from tests.simulator.teams import LINE, calling, team
from tests.simulator.world import ROOT, World

EXAMPLES = int(os.environ.get("TEAMRUN_EXAMPLES", "200"))
SEEDED = settings(max_examples=EXAMPLES)
WORKTREE = Worktree(path=ROOT, branch="teamrun/r1")
seeds = st.integers(0, 2**32)
teams = st.randoms(use_true_random=False).map(random_team)
# Each seed makes a few happenings, so a failure shrinks to the few that matter. The nesting makes the lists long.
happenings = st.lists(st.lists(st.lists(st.binary(min_size=3, max_size=3)))).map(
    lambda nested: list(chain(*chain(*nested)))
)


def stirred(crew, seeds, **state):
    world = WatchedWorld(crew, eager=False, compacting=["claude"], **state)
    for seed in seeds:
        dice = Random(seed)
        for _ in range(3):
            stir(world, dice)
    return world


@SEEDED
@given(teams, happenings, st.sampled_from([None, Check(command="make all")]), st.sampled_from([None, WORKTREE]))
def test_a_run_keeps_its_promises_and_its_remedies_bring_it_to_an_end(crew, happenings, check, worktree):
    world = stirred(crew, happenings, project_check=check, worktree=worktree)
    bring_to_an_end(world, Random(0))
    while not world.view.status.closed:  # a worktree is checked again, which may stall or fail
        world.control("finish")
        bring_to_an_end(world, Random(0))
    assert (world.host.consoles, world.state.pending) == ({}, {})


def test_a_failure_shrinks_to_the_happenings_that_cause_it():
    def starts_a_step(happenings):
        return bool(stirred(team(*LINE), happenings).state.path)

    assert len(find(happenings, starts_a_step, random=Random(0))) <= 2


@settings(SEEDED, max_examples=EXAMPLES // 4)
@given(seed=seeds)
def test_each_step_runs_once_and_is_handed_the_same_in_any_order(seed):
    def handed(order):
        world = World(random_team(Random(seed), loops=False))
        bring_to_an_end(world, Random(order))
        assert set(world.state.root.cycles.values()) <= {1}
        return {
            visit.step.id: ([source.step for source in visit.incoming.sources], list(visit.incoming.flags.items()))
            for visit in (*world.record.visits.values(), world.visit("end"))
        }

    assert handed(1) == handed(2)


def test_a_long_run_grows_only_by_its_path():
    def size_after(rounds):
        for _ in range(rounds):
            bring_to_an_end(world, dice)
            world.control("loop-back", step=world.state.path[0])
        return len(world.state.model_dump_json(exclude={"path", "requests", "verdicts"}))

    dice = Random(3)
    world = World(random_team(dice))
    assert size_after(3) * 1.2 > size_after(30)


def split_and_stirred(seed):
    dice = Random(seed)
    options = {
        "project_check": dice.choice([None, Check(command="make test")]),
        "worktree": dice.choice([None, WORKTREE]),
    }
    world = WatchedWorld(random_team(dice, calls=2), eager=False, **options)
    for _ in range(dice.choice([50, 200, 500])):
        stir(world, dice)
    bring_to_an_end(world, dice)
    while not world.view.status.closed:
        world.control("finish")
        bring_to_an_end(world, dice)
    return world


@settings(SEEDED, max_examples=EXAMPLES // 8, phases=[Phase.reuse, Phase.generate])  # a seed does not shrink
@given(seed=seeds)
def test_nested_items_are_taken_once_land_only_green_and_come_to_an_end(seed):
    world = split_and_stirred(seed)
    assert (world.host.consoles, world.state.pending) == ({}, {})
    assert not any(scope.call for scope in world.state.scopes.values())


@settings(SEEDED, max_examples=EXAMPLES // 8, phases=[Phase.reuse, Phase.generate])
@given(seed=seeds)
def test_the_order_of_finishing_does_not_change_which_clean_items_land(seed):
    dice, names = Random(seed), [f"i{number}" for number in range(6)]
    red = set(dice.sample(names, dice.randint(0, 2)))
    inner = calling(team("start>dev>end", max_cycles=1), each=names, parallel=dice.randint(1, 6), on_failure="continue")
    outer = calling(team("start>team>end", team=inner), on_failure="continue")
    world = WatchedWorld(team("start>team>end", team=outer), eager=False)
    world.items.is_red = lambda files: bool(red & files.keys())
    while world.at != ["end"]:
        working = [each for each in world.host.consoles.values() if each.in_turn]
        if (deed := dice.choice([*world.moves(), *working])) in working:
            world.files.write(deed.spec.profile.cwd, deed.spec.step.split("/")[2])
            world.complete(f"@{deed.spec.agent}")
        else:
            deed()
    assert world.files.at(ROOT).keys() == set(names) - red


@settings(SEEDED, max_examples=EXAMPLES // 16, phases=[Phase.reuse, Phase.generate])
@given(seed=seeds)
@example(seed=160)
@example(seed=632)
def test_whenever_a_person_steers_a_split_run_no_work_or_demand_is_lost_and_only_checked_work_lands(seed):
    assert race(seed).view.status.closed
