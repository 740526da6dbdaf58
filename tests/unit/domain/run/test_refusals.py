"""What the sandbox refuses is offered, and an answer takes effect without starting over."""

from datetime import UTC, datetime

import pytest

from teamrun.domain.allowances import MAX_OFFERS, Allowances, in_words
from teamrun.domain.notices import occasions
from teamrun.domain.run.commands import CheckBaseline, Conclude, Open, Prepare, RunCheck, Widen
from teamrun.domain.snapshot import Worktree
from teamrun.domain.team_parts import Check
from tests.simulator.teams import CHECK, LINE, team
from tests.simulator.world import ROOT, World, refused

DATABASE, TELEMETRY, FOLDER = "port:5432", "host:telemetry.test", "folder:/srv/data"
ADVISORY = {"check": {"command": "make lint", "advisory": True}}


def checked(world, outcome, *names, step="dev"):
    world.checks, world.refusals[RunCheck] = [outcome], list(names)
    world.edit(step)
    world.complete(step)


def offered(world):
    return [refusal.name for refusal in world.view.refusals]


def opened(world, step):
    return [command for command in world.asked(Open) if command.agent == world.agent(step)]


@pytest.mark.parametrize(
    ("step", "outcome", "known", "at", "stall", "offers"),
    [
        (CHECK, "pass", {}, "qa", None, [DATABASE]),
        (ADVISORY, "fail", {}, "qa", None, [DATABASE]),
        (CHECK, "cut", {}, "dev", "check-cut-off", [DATABASE]),
        (CHECK, "fail", {}, "dev", "check-refused", [DATABASE]),
        (CHECK, "fail", {"ignored": [TELEMETRY]}, "dev", "check-refused", [DATABASE]),
        (CHECK, "fail", {"ignored": [DATABASE]}, "dev", None, []),
        (CHECK, "fail", {"allowed": [DATABASE]}, "dev", None, []),
    ],
)
def test_only_a_red_check_with_a_new_refusal_asks(step, outcome, known, at, stall, offers):
    world = World(team(*LINE, dev=step), allowances=Allowances(**known))
    checked(world, outcome, DATABASE)
    assert (world.at, world.stall, offered(world)) == ([at], stall, offers)
    assert world.view.needs_person == bool(offers)


@pytest.mark.parametrize(
    ("answer", "path", "checks", "baselines", "left"),
    [
        ({"allow": [DATABASE, TELEMETRY]}, ["dev", "qa"], 2, 0, []),
        ({"allow": [DATABASE]}, ["dev", "qa"], 2, 0, [TELEMETRY]),
        ({"unconfined_checks": True}, ["dev", "qa"], 2, 0, []),
        ({"ignore": [DATABASE, TELEMETRY]}, ["dev", "dev"], 1, 1, []),
        ({"ignore": [TELEMETRY]}, ["dev"], 1, 0, [DATABASE]),
        ({"allow": ["host:other.test"]}, ["dev"], 1, 0, [DATABASE, TELEMETRY]),
    ],
)
def test_a_held_check_goes_on_as_it_is_answered(answer, path, checks, baselines, left):
    world = World(team(*LINE, dev=CHECK))
    checked(world, "fail", DATABASE, TELEMETRY)
    assert (world.view.path, world.asked(CheckBaseline)) == (["dev"], [])
    assert [refusal.holds for refusal in world.view.refusals] == [["dev"], ["dev"]]
    world.restart()
    assert world.allow(*answer.pop("allow", []), **answer).accepted
    seen = (world.view.path, len(world.asked(RunCheck)), len(world.asked(CheckBaseline)), offered(world))
    assert seen == (path, checks, baselines, left)


def test_a_harmless_refusal_asks_once_and_a_new_one_asks_again():
    world = World(team(*LINE, dev=CHECK, max_cycles=5))
    checked(world, "fail", TELEMETRY)
    world.allow(ignore=[TELEMETRY])
    checked(world, "fail", TELEMETRY)
    assert (world.stall, world.visit("dev").cycle) == (None, 3)
    assert "kept the check of dev from the host telemetry.test" in world.assignment("dev").incoming.risks[0]
    checked(world, "fail", TELEMETRY, DATABASE)
    assert (world.stall, offered(world)) == ("check-refused", [DATABASE])


@pytest.mark.parametrize(
    ("act", "outcome"),
    [
        (lambda world: world.allow(DATABASE), "passed"),
        (lambda world: world.allow(ignore=[DATABASE]), "failed"),
        (lambda world: world.control("handoff"), "failed"),
    ],
)
def test_the_final_check_asks_too_and_is_never_green_unproved(act, outcome):
    world = World(team("start>dev>end"), project_check=Check(command="make all"))
    checked(world, "fail", DATABASE)
    assert (world.stall, world.view.outcome) == ("check-refused", None)
    assert refused(world.control("finish"))
    act(world)
    assert (world.stall, world.view.outcome) == (None, outcome)


def test_a_check_that_began_before_the_answer_runs_again():
    world = World(team(*LINE, dev=CHECK), held=[RunCheck])
    checked(world, "fail", DATABASE)
    world.allow(DATABASE)
    world.release()
    assert (world.view.path, len(world.asked(RunCheck))) == (["dev", "qa"], 2)


@pytest.mark.parametrize(
    ("name", "failure", "launches"), [(DATABASE, None, 1), (DATABASE, "The host is busy.", 2), (FOLDER, None, 2)]
)
def test_a_refused_agent_works_on_and_is_told_in_its_conversation_when_allowed(name, failure, launches):
    world = World(team(*LINE, mode="team"))
    world.refuse("dev", name, TELEMETRY)
    world.refuse("dev", name)
    assert (world.view.status, world.view.moving, len(world.logged("denied"))) == ("running", True, 2)
    assert [notice.kind for notice in occasions(world.view, [], "", datetime.now(UTC)).values()] == ["refused"]
    world.allow(ignore=[TELEMETRY])
    assert world.heard("dev") == ["brief"]

    world.failures[Widen] = failure
    world.allow(name)
    assert [bool(each.conversation) for each in opened(world, "dev")] == [False, True][:launches]
    assert (world.heard("dev"), offered(world), world.view.path) == (["brief", "notice"], [], ["dev"])
    assert in_words(name) in world.host.heard[-1].delivery.text
    world.refuse("dev", name)
    assert (len(opened(world, "dev")), len(opened(world, "qa"))) == (launches, 1)
    world.complete("dev")
    assert (len(opened(world, "qa")), world.heard("qa")) == (2 if name == FOLDER else 1, ["brief"])


def test_an_agent_at_work_is_reopened_only_once_it_meets_what_was_allowed_meanwhile():
    world = World(team(*LINE))
    world.allow(FOLDER)
    assert len(opened(world, "dev")) == 1
    world.refuse("dev", FOLDER)
    assert (len(opened(world, "dev")), world.heard("dev"), offered(world)) == (2, ["brief", "notice"], [])


def test_what_is_taken_back_is_gone_before_the_next_brief():
    world = World(team(*LINE), allowances=Allowances(allowed=[DATABASE]))
    world.allow(remove=[DATABASE])
    world.complete("dev")
    assert len(opened(world, "qa")) == 2


@pytest.mark.parametrize(("name", "launches"), [(DATABASE, 1), (FOLDER, 2)])
def test_an_agent_that_gave_up_after_a_refusal_gets_its_step_back(name, launches):
    world = World(team(*LINE))
    world.refuse("dev", name)
    world.complete("dev", failed=True)
    world.allow(name)
    assert (world.stall, world.heard("dev"), len(opened(world, "dev"))) == (None, ["brief", "reopen"], launches)


def test_a_set_up_that_failed_on_a_refusal_runs_again():
    world = World(team(*LINE), held=[Prepare], worktree=Worktree(path=ROOT, branch="teamrun/r1"))
    world.failures[Prepare], world.refusals[Prepare] = "The set-up command failed.", [DATABASE]
    world.release()
    assert (world.stall, offered(world)) == ("machine-fault", [DATABASE])
    world.allow(DATABASE)
    assert (world.stall, world.at) == (None, ["dev"])


def test_a_commit_hooks_refusal_is_offered_and_a_closed_run_offers_nothing():
    world = World(team("start>dev>end"))
    world.complete("dev")
    world.failures[Conclude], world.refusals[Conclude] = "The hook failed.", [DATABASE]
    world.control("finish")
    assert offered(world) == [DATABASE]
    world.control("finish")
    assert (world.view.status, offered(world)) == ("finished", [])


def test_a_flood_of_refusals_is_bounded_and_cannot_hide_what_holds_a_check():
    world = World(team(*LINE, dev=CHECK))
    for number in range(5 * MAX_OFFERS):
        world.refuse("dev", f"host:n{number}.test")
    assert len(offered(world)) == len(world.logged("denied")) == MAX_OFFERS
    checked(world, "fail", "socket:/var/run/docker.sock")
    assert "same as running without a sandbox" in world.view.refusals[0].warning
