"""Records carry only what has changed, and the history has the whole state all the same."""

import asyncio
import sqlite3
from contextlib import closing
from random import Random

import pytest

from teamrun.activities.recording import record
from teamrun.activities.resources import Resources
from teamrun.domain.errors import UnavailableError
from teamrun.domain.launch import TriggeredBy
from teamrun.domain.run.context import Effects
from teamrun.domain.run.state import State
from teamrun.store.history.changes import Tracker
from teamrun.store.history.records import LONGEST_SERIES, OUT_OF_STEP, Record, Recorder
from teamrun.store.history.runs import Card
from teamrun.store.home import Home
from tests.simulator.chaos import WatchedWorld, bring_to_an_end, random_team, stir
from tests.simulator.teams import LINE, team
from tests.simulator.world import World


def card_of(world):
    return Card(task="", created_at=world.now, triggered_by=TriggeredBy(), warnings=[])


class Recorded:
    """A run on record, with what the workflow and the service each hold of it."""

    def __init__(self, folder):
        self.home, self.world = Home(folder), World(team(*LINE))
        self.home.create()
        self.resources, self.recorder = Resources(self.home, ""), Recorder(self.world.state)
        self.resources.runs.create(self.world.state, self.world.view, card_of(self.world))

    def write(self, recorder=None):
        """Whether the record was taken."""
        return asyncio.run(record(self.resources, (recorder or self.recorder).record(Effects()))).key != OUT_OF_STEP

    def sql(self, statement):
        with closing(sqlite3.connect(self.home.history)) as database, database:
            return database.execute(statement).fetchall()

    @property
    def is_whole(self):
        return self.resources.runs.state("r1") == self.resources.state("r1") == self.world.state


@pytest.fixture
def run(tmp_path):
    recorded = Recorded(tmp_path)
    assert recorded.write()
    recorded.world.complete("dev")
    return recorded


@pytest.mark.parametrize("seed", range(12))
def test_the_changes_add_up_to_the_state_whatever_happens(seed):
    class Followed(WatchedWorld):
        followed = None

        def feed(self, event):
            super().feed(event)
            if self.state is not self.followed:
                self.followed, self.tracker = self.state, Tracker(self.state)
                self.copy = State.model_validate_json(self.tracker.changes().parts)
            elif dice.random() < 0.5:
                self.copy = self.tracker.changes().applied_to(self.copy)
                assert self.copy.model_dump_json() == self.state.model_dump_json()  # with the order of each table

    dice = Random(seed)
    world = Followed(random_team(dice), eager=False)
    for _ in range(200):
        stir(world, dice)
    bring_to_an_end(world, dice)


def test_a_late_record_leaves_out_the_steps_before():
    steps = [f"s{number}" for number in range(30)]
    world = World(team(">".join(["start", *steps, "end"]), mode="team"))
    for step in steps[:-2]:
        world.complete(step)
    recorder = Recorder(world.state)
    earlier = State.model_validate_json(recorder.record(Effects()).changes.parts)
    world.complete(steps[-2])
    changes = recorder.record(Effects()).changes
    later = changes.applied_to(earlier)
    assert later == world.state != earlier
    assert changes.path_kept == len(earlier.path)
    assert later.team is earlier.team
    assert later.agents["s0"] is earlier.agents["s0"]
    assert later.results["s0"] is earlier.results["s0"]


def test_the_history_keeps_one_series_and_reads_it_whole(run):
    assert run.write()
    assert run.is_whole
    for _ in range(LONGEST_SERIES):
        run.write()
    assert run.sql("select number from states") == [(0,), (1,)]
    assert run.is_whole


def _restart(run):
    run.resources = Resources(run.home, "")


def _write_from_a_task_that_is_then_lost(run):
    assert run.write(Recorder(World(team(*LINE)).state))


def _lose_a_record(run):
    run.recorder.record(Effects())


def _fail_to_write(run):
    run.sql("alter table states rename to away")
    with pytest.raises(UnavailableError):
        run.write()
    run.sql("alter table away rename to states")


@pytest.mark.parametrize("mishap", [_restart, _write_from_a_task_that_is_then_lost, _lose_a_record, _fail_to_write])
def test_changes_to_anything_but_the_last_stored_record_are_refused(run, mishap):
    mishap(run)
    assert not run.write()
    run.recorder.begin_series()
    assert run.write()
    assert run.is_whole


def test_what_a_replay_makes_is_refused(run):
    assert asyncio.run(record(run.resources, Record.void(run.world.state))).key == OUT_OF_STEP
