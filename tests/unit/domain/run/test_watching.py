"""A run that watches its pull request."""

import random
from datetime import timedelta

import pytest

from teamrun.domain.run import commands as c
from teamrun.domain.snapshot import Worktree
from tests.simulator.teams import CHECK, team
from tests.simulator.world import ROOT, World, refused


def works(world, step="dev"):
    world.edit(step)
    world.complete(step)


def watching(*paths, **options):
    crew = team(*paths or ["start>dev>end"], **{"on_end": "watch", "dev": CHECK} | options)
    world = World(crew, worktree=Worktree(path=ROOT, branch="ours"))
    works(world)
    return world, world.github


def test_a_quiet_pull_request_costs_no_turn_or_console_and_ever_fewer_looks():
    world, github = watching()
    view, entries = world.view, len(world.record.entries)
    assert (view.moving, view.needs_person, view.ready_to_finish) == (False, False, False)
    assert [agent.console for agent in view.agents] == ["closed"]
    world.wait(days=1)
    looks, size = len(world.asked(c.Look)), len(world.state.model_dump_json())
    world.restart()
    world.wait(days=7)
    assert (looks < 110, len(world.asked(c.Look)) - looks <= 7 * 48) == (True, True)
    assert (world.heard("dev"), len(world.record.entries)) == (["brief"], entries)
    assert len(world.state.model_dump_json()) < size + 20
    assert all(look.unless for look in world.asked(c.Look)[1:])

    github.state = "merged"
    world.wait(minutes=31)
    assert (world.view.status, world.view.outcome, world.state.wake_at) == ("finished", "passed", None)


def test_a_look_that_a_person_asks_for_finishes_a_run_that_is_merged():
    world, github = watching()
    github.state = "merged"
    world.control("watch")
    assert world.view.status == "finished"


def test_while_a_busy_base_keeps_conflicts_undecided_each_look_is_followed_by_one_more():
    world, github = watching()
    world.wait(days=1)
    github.is_undecided, moments = True, []
    for _ in range(3):
        world.wait()
        moments.append(world.now)
    assert moments[1] - moments[0] < timedelta(minutes=1) < timedelta(minutes=29) < moments[2] - moments[1]


def test_red_jobs_wait_for_the_others_but_not_for_ever():
    world, github = watching()
    github.job("tests", "red")
    github.job("slow", "running")
    world.wait(minutes=15)
    assert world.at == ["end"]
    world.wait(minutes=10)
    assert world.at == ["dev"]
    works(world)
    assert (github.pushes, world.view.rests_watching) == (2, True)


def test_a_job_that_the_base_explains_starts_nothing():
    world, github = watching()
    github.job("tests", "red")
    github.job("tests", "running", on_base=True)
    world.wait(hours=1)
    github.job("tests", "red", on_base=True)
    world.wait(hours=1)
    assert (world.view.path, "red on the base too" in world.view.pull_request.waits_for) == (["dev"], True)


def test_a_job_goes_to_the_team_once_and_then_to_a_person():
    world, github = watching()
    github.job("tests", "red")
    world.wait(minutes=2)
    world.complete("dev")
    world.wait(hours=1)
    assert (world.stall, world.view.needs_person, world.view.path) == ("job-still-red", True, ["dev", "dev"])
    github.job("tests", "passed")
    world.wait(hours=1)
    assert world.view.rests_watching


def test_a_conflict_and_a_remark_share_one_cycle_and_the_reply_follows_the_push():
    world, github = watching("start>dev>qa>end")
    world.complete("qa")
    github.remarks, github.conflicts = ["Rename it."], True
    world.wait(minutes=2)
    works(world)
    assert (github.pushes, github.answered) == (1, [])
    world.complete("qa")
    world.wait(hours=1)
    assert (github.pushes, github.answered, world.view.path) == (2, ["Rename it."], ["dev", "qa"] * 2)


@pytest.mark.parametrize(("limit", "stall"), [({"max_cycles": 1}, "max-cycles"), ({"budget": {"time": 60}}, "budget")])
def test_it_stays_within_the_cycles_and_the_budget(limit, stall):
    world, github = watching(**limit)
    github.remarks.append("Rename it.")
    world.wait(hours=1)
    assert (world.stall, world.view.needs_person, github.pushes) == (stall, True, 1)
    assert "waits for you" in world.view.pull_request.waits_for
    world.wait(days=1)
    github.state = "merged"
    world.wait(minutes=31)
    assert (world.view.status, world.view.outcome, github.pushes) == ("finished", "passed", 1)


@pytest.mark.parametrize(
    ("state", "meanwhile"),
    [
        ("closed", lambda _: None),
        ("merged", lambda world: world.edit("dev")),
        ("merged", lambda world: world.control("tell", text="One more thing.")),
    ],
)
def test_a_run_that_is_held_tells_of_its_pull_requests_end_and_gives_up_nothing(state, meanwhile):
    world, github = watching(budget={"time": 600})
    github.remarks.append("Rename it.")
    world.wait(minutes=2)
    meanwhile(world)
    world.wait(hours=1)
    github.state = state
    world.wait(hours=1)
    assert ([stall.reason for stall in world.view.stalls], world.at) == (["budget", "pull-request-over"], ["dev"])
    assert (world.view.needs_person, world.state.wake_at) == (True, None)


def test_a_run_whose_push_waits_for_a_person_sees_the_merge():
    world, github = watching()
    github.ci_change = "first"
    world.control("tell", text="Mend CI.")
    works(world)
    assert world.stall == "ci-changed"
    github.state = "merged"
    world.wait(hours=1)
    assert (world.stall, "without the run's latest work" in world.view.unfinished_because) == (None, True)


def test_the_pull_request_that_follows_a_closed_one_is_watched_too():
    world, github = watching()
    github.state = "closed"
    world.wait(minutes=2)
    world.control("tell", text="Try it another way.")
    github.state = "open"
    works(world)
    assert (github.pushes, world.view.rests_watching) == (2, True)


def test_a_tell_that_crosses_the_pull_requests_news_still_brings_its_cycle():
    world, github = watching(max_cycles=1)
    world.held = {c.TakeUp}
    github.remarks.append("Rename it.")
    world.wait(minutes=2)
    world.control("tell", text="One more thing.")
    world.release()
    assert (world.at, world.stall) == (["dev"], None)


def test_work_that_has_failed_is_neither_pushed_nor_answered_for():
    world, github = watching()
    github.remarks.append("Rename it.")
    world.wait(minutes=2)
    world.edit("dev")
    world.complete("dev", failed=True)
    world.control("handoff")
    world.wait(hours=1)
    assert (world.view.outcome, world.view.needs_person, github.pushes, github.answered) == ("failed", True, 1, [])
    assert refused(world.control("watch"), "--anyway")
    github.state = "merged"
    world.wait(hours=1)
    assert (world.view.status, world.view.pull_request) == ("awaiting-finalization", None)


@pytest.mark.parametrize("on_end", ["pr", "watch"])
def test_each_change_to_ci_waits_for_a_person_to_approve_that_very_change(on_end):
    world = World(team("start>dev>end", on_end=on_end, max_cycles=9))
    github, github.ci_change = world.github, "first"
    works(world)
    world.control("loop-back", step="dev")
    works(world)
    world.control("pause")
    world.control("resume")
    assert (world.stall, github.pushes) == ("ci-changed", 0)
    github.ci_change = "second"
    world.control("resume")
    assert (world.stall, github.pushes) == ("ci-changed", 0)
    world.control("resume")
    assert (world.stall, github.pushes) == (None, 1)


def test_a_rate_limit_is_waited_out_and_a_lasting_failure_needs_a_person():
    world, github = watching()
    github.limited_until = world.now + timedelta(minutes=50)
    world.wait(minutes=20)
    world.control("watch")
    world.wait(minutes=25)
    assert (len(world.asked(c.Look)), len(world.asked(c.Publish)), world.view.needs_person) == (1, 1, False)
    assert "rate limit" in world.view.pull_request.waits_for
    world.wait(minutes=10)
    for _ in range(5):
        assert world.stall is None
        world.failures[c.Look] = "gh is logged out."
        world.wait()
    assert (world.stall, world.view.stalled.detail) == ("github-unreachable", "gh is logged out.")
    world.control("resume")
    assert world.view.rests_watching


@pytest.mark.parametrize(("state", "why"), [("closed", "not merged"), ("merged", "without the run's latest work")])
def test_a_pull_request_that_ends_while_the_team_works_leaves_the_run_to_a_person(state, why):
    world, github = watching()
    world.control("finish", once_ended=True)
    github.remarks.append("Rename it.")
    world.wait(minutes=2)
    github.state = state
    works(world)
    assert (why in world.view.unfinished_because, world.view.needs_person, world.state.wake_at) == (True, True, None)
    assert (github.pushes, github.answered) == (1, [])


def test_a_person_starts_pauses_and_stops_a_watch():
    world = World(team("start>dev>end"))
    assert refused(world.control("unwatch"), "does not watch")
    assert "When the run reaches its end" in world.control("watch").message
    works(world)
    assert refused(world.rewind("dev"), "never forced")
    world.control("pause")
    assert world.state.wake_at is None
    world.control("resume")
    world.control("unwatch")
    assert (world.view.ready_to_finish, world.state.wake_at) == (True, None)
    world.control("watch")
    assert world.control("finish").accepted


@pytest.mark.parametrize("seed", range(25))
def test_whatever_happens_each_remark_is_answered_once_and_no_rest_is_silent(seed):
    dice, (world, github) = random.Random(seed), watching(max_cycles=99)

    def hold():
        world.held = set(dice.sample([c.Look, c.TakeUp, c.Publish, c.RunCheck], 1))

    deeds = [
        lambda: github.remarks.append(f"Remark {len(github.remarks)}"),
        lambda: github.job("tests", dice.choice(["red", "running", "passed"])),
        lambda: setattr(github, "conflicts", True),
        lambda: setattr(github, "limited_until", world.now + timedelta(minutes=5)),
        lambda: world.failures.update({dice.choice([c.Look, c.TakeUp, c.Publish, c.Reply]): "It broke."}),
        lambda: world.control(dice.choice(["pause", "resume", "resume", "watch", "close-consoles"])),
        lambda: world.control("tell", text="One more thing."),
        *[lambda: world.wait(minutes=dice.choice([1, 5]))] * 3,
        *[lambda: world.view.steps[0].phase == "working" and not world.state.paused and works(world)] * 2,
        *(hold, world.release, world.restart),
    ]
    for _ in range(50):
        dice.choice(deeds)()
        view = world.view
        assert view.moving or view.stalled or world.state.wake_at or world.todo, "silent"
    world.failures.clear()
    world.release()
    for _ in range(5):
        world.control("resume")
        world.wait(minutes=40)
        if world.at == ["dev"]:
            works(world)
    assert (github.answered, world.view.rests_watching) == (github.remarks, True)
