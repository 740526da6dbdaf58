"""Team steps: calls in place, items, races, and what a person can do to them."""

import pytest

from teamrun.domain.errors import BadInputError
from teamrun.domain.run import commands as c
from teamrun.domain.team_parts import Check
from tests.simulator.items import listed
from tests.simulator.teams import CHECK, LINE, LOOP, READ_ONLY, calling, team
from tests.simulator.world import ROOT, World, refused

REVIEWED = team(*LOOP, mode="team", qa=READ_ONLY)
ALONE = team("start>dev>end")


def splitting(items, called=REVIEWED, *, held=(), **options):
    crew = team("start>team>end", team=calling(called, each=items, **options))
    return World(crew, held=held, project_check=Check(command="make test"))


def racing(keep, **options):
    return splitting(
        ["a", "b", "c"], ALONE, keep=keep, **{"judge": {"provider": "claude"}} if keep == "best" else {}, **options
    )


def build(world, item, *paths, reviewed=True, text=None):
    for path in paths or [f"{item}.py"]:
        world.edit(f"team/{item}/dev", path, text)
    world.complete(f"team/{item}/dev")
    if reviewed:
        world.complete(f"team/{item}/qa", ok=True)


def landed(world):
    return sorted(world.files.at(ROOT))


def test_a_team_called_in_place_hands_on_its_flags_and_counts_cycles_afresh():
    crew = team("start>team", "team>end if ship", "team>team if !ship", team=calling(team(*LINE, mode="team")))
    world = World(crew)
    assert (world.at, world.console("team/dev").spec.profile.cwd) == (["team", "team/dev"], ROOT)
    world.complete("team/dev")
    assert world.assignment("team/qa").flags == {"ship": ["false", "true"]}
    world.complete("team/qa", ship=False)
    assert (world.visit("team").cycle, world.visit("team/dev").cycle, world.heard("team/dev")) == (2, 1, ["brief"] * 2)
    world.edit("team/dev")
    world.complete("team/dev")
    assert world.rewind("team/dev").accepted
    assert (world.at, landed(world)) == (["team", "team/dev"], [])
    world.complete("team/dev")
    world.complete("team/qa", ship=True)
    assert (world.at, list(world.state.scopes)) == (["end"], [""])
    assert world.visit("end").incoming.sources[0].step == "team/qa"


def test_a_called_team_that_fails_stalls_its_caller_and_fails_the_run():
    world = World(team("start>team>after>end", team=calling(team("start>dev>end", end={"failed": True}))))
    world.complete("team/dev")
    assert (world.at, world.stall) == (["team"], "team-failed")
    world.control("handoff")
    world.complete("after")
    assert world.view.outcome == "failed"


def test_items_start_in_turn_and_after_those_they_need_and_leave_nothing_behind():
    world = splitting(["a", "b", {"id": "c", "task": "c", "after": ["a"]}, "d"], parallel=2)
    assert world.statuses == {"a": "running", "b": "running", "c": "queued", "d": "queued"}
    assert "at most 24 agent steps" in world.logged("split")[0].text
    assert len(world.host.consoles) == 2, "no reviewer is opened ahead"
    build(world, "b", reviewed=False)
    assert {console.spec.step for console in world.host.consoles.values()} == {"team/a/dev", "team/b/qa"}
    world.complete("team/b/qa", ok=True)
    assert world.statuses == {"a": "running", "b": "kept", "c": "queued", "d": "running"}
    build(world, "a")
    assert sorted(world.files.at(world.console("team/c/dev").spec.profile.cwd)) == ["a.py", "b.py"]
    build(world, "c")
    build(world, "d")
    assert (world.view.outcome, landed(world), world.state.path) == (
        "passed",
        ["a.py", "b.py", "c.py", "d.py"],
        ["team"],
    )
    assert (world.state.agents, world.host.consoles, world.items.worktrees) == ({}, {}, set())
    assert set(world.view.usage_by_step) == {"team", "team/*/dev", "team/*/qa"}


def test_an_empty_list_is_fine():
    assert splitting([]).view.outcome == "passed"


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ([{"id": "a", "task": "x"}, {"id": "A", "task": "y"}], "Two items"),
        ([{"id": "a/b", "task": "x"}], "cannot be the id"),
        ([{"id": "a", "task": "x", "after": ["z"]}], "the id of no item"),
        ([{"id": "a", "task": "x", "after": ["b"]}, {"id": "b", "task": "y", "after": ["a"]}], "wait for one another"),
        ([" "], "has no task"),
        (["x"] * 1001, "at most 1000"),
    ],
)
def test_a_bad_list_is_refused(items, words):
    with pytest.raises(BadInputError, match=words):
        listed(team("start>team>end", team=calling(ALONE, each="plan")).nodes[1], items)


def test_a_conflict_goes_back_to_its_author_once_and_past_the_reviewer():
    world = splitting(["a", "b", "c"])
    author = world.agent("team/b/dev")
    for item in "abc":
        build(world, item, "log")
    assert world.statuses == {"a": "kept", "b": "running", "c": "merging"}
    clash = world.assignment("team/b/dev").item.clash
    assert (clash.verdict.paths, clash.verdict.against, world.agent("team/b/dev")) == (["log"], ["a"], author)
    assert world.console("team/b/dev").spec.conversation
    build(world, "b", "other")
    assert world.visit("team/b/dev").cycle == 3, "its markers do not land"
    build(world, "b", "log")
    assert world.assignment("team/b/qa").item.clash
    build(world, "c", "log", text="all three")
    assert (world.view.outcome, world.files.at(ROOT)["log"]) == ("passed", "all three")


@pytest.mark.parametrize("keep", ["all", "first"])
def test_an_item_whose_work_came_from_items_gets_a_further_one_for_its_conflict(keep):
    world = splitting(["a", "b"], team("start>team>end", team=calling(ALONE, each=["x"], keep=keep)))
    for item in "ab":
        build(world, f"{item}/team/x", "log", reviewed=False)
    mending = world.view.items[-1]
    assert "conflicts in log" in world.assignment(f"team/b/team/{mending.id}/dev").incoming.sources[0].summary
    build(world, f"b/team/{mending.id}", "log", reviewed=False, text="both")
    assert (world.view.outcome, world.files.at(ROOT)) == ("passed", {"log": "both"})


def test_a_cancel_stops_the_agents_at_once_and_releases_only_after_a_cut_that_is_under_way():
    world = splitting(["a", "b", "c"], ALONE, parallel=2)
    world.held.add(c.CutItem)
    build(world, "a", reviewed=False)
    assert (world.control("cancel"), world.host.consoles, world.asked(c.Release)) == (None, {}, [])
    world.release()
    assert (world.view.status, world.items.worktrees) == ("cancelled", set())


def test_of_two_that_are_red_together_one_goes_back_until_its_cycles_run_out():
    world = splitting(["a", "b"], held=[c.Combine])
    world.items.is_red = lambda files: {"a.py", "b.py"} <= files.keys()
    build(world, "a")
    build(world, "b")
    world.release()
    assert world.assignment("team/b/dev").incoming.sources[0].check.is_red
    build(world, "b")
    build(world, "b")
    assert (world.stall, world.statuses, landed(world)) == ("max-cycles", {"a": "kept", "b": "waiting"}, ["a.py"])
    assert world.control("drop-item", step="team/b").accepted
    assert (world.view.outcome, bool(world.view.items[1].saved)) == ("passed", True)


@pytest.mark.parametrize(("mends", "outcome"), [(True, "passed"), (False, "failed")])
def test_a_red_base_is_asked_about_once_and_the_whole_is_then_checked(mends, outcome):
    world = splitting(["a", "b"], ALONE, on_failure="continue")
    world.items.is_red = lambda files: not (mends and len(files) == 2)
    build(world, "a", reviewed=False)
    assert refused(world.answer("yes"), "merge", "hold")
    world.answer("hold")
    assert (world.stall, landed(world)) == ("red-base", [])
    world.control("resume")
    world.answer("merge")
    build(world, "b", reviewed=False)
    assert (world.view.outcome, len(world.logged("question"))) == (outcome, 2)


def test_an_item_that_needs_a_person_frees_its_place_and_can_start_over():
    world = splitting(["a", "b"], parallel=1)
    world.edit("team/a/dev", "wrong.py")
    world.complete("team/a/dev", failed=True)
    assert (world.statuses, world.view.moving) == ({"a": "waiting", "b": "running"}, True)
    build(world, "b")
    assert (world.view.moving, world.view.stalled.step) == (False, "team/a/dev")
    assert "To retry or drop this item alone" in world.view.stalled.remedy
    assert world.control("retry-item", step="team/a").accepted
    assert world.add_items("team", {"id": "c", "task": "c", "after": ["a"]}).accepted
    build(world, "a")
    build(world, "c")
    assert (world.view.outcome, landed(world)) == ("passed", ["a.py", "b.py", "c.py"])


def test_with_continue_a_failed_item_fails_the_run_and_can_be_retried_at_its_end():
    world = splitting(["a", "b", {"id": "c", "task": "c", "after": ["a"]}], on_failure="continue")
    world.complete("team/a/dev", failed=True)
    build(world, "b")
    assert (world.view.outcome, world.statuses) == ("failed", {"a": "failed", "b": "kept", "c": "failed"})
    assert "Failed: a, c" in world.view.outcome_reason
    assert refused(world.control("retry-item", step="team/c"), "comes after a")
    assert world.control("retry-item", step="team/a").accepted
    build(world, "a")
    build(world, "c")
    assert (world.view.outcome, len(world.asked(c.Land))) == ("passed", 3)


def test_a_list_is_reviewed_before_anything_is_paid_for():
    world = splitting(["a", "b"], review=True)
    assert (world.stall, world.asked(c.Open), world.asked(c.CutItem)) == ("review-items", [], [])
    assert world.add_items("team", "x", "y", action="set-items").accepted
    world.control("drop-item", step="team/y")
    assert world.stall == "review-items"
    world.control("resume")
    assert world.statuses == {"x": "running", "y": "dropped"}
    assert refused(world.add_items("team", "z", action="set-items"), "only while")


def test_one_item_is_rewound_alone_and_the_whole_step_with_all_that_it_merged():
    world = splitting(["a", "b", "c"])
    build(world, "c")
    build(world, "a", reviewed=False)
    world.edit("team/b/dev", "b.py")
    roots = [world.visit(step).root for step in ("team/a/qa", "team/b/dev")]
    assert world.rewind("team/a/dev").accepted
    assert ([list(world.files.at(root)) for root in roots], world.heard("team/b/dev")) == ([[], ["b.py"]], ["brief"])
    assert refused(world.rewind("team/c/dev"), "has closed since")
    assert world.rewind("team").accepted
    assert all(each.stop.consoles for each in world.asked(c.CloseItem)), "none is saved while its agent may write"
    assert (landed(world), set(world.statuses.values()), len(world.items.worktrees)) == ([], {"running"}, 3)


def test_the_first_to_pass_is_taken_and_the_others_are_stopped_and_saved():
    world = racing("first")
    world.complete("team/a/dev", failed=True)
    world.edit("team/c/dev", "c.py")
    build(world, "b", reviewed=False)
    assert (world.view.outcome, landed(world), world.host.consoles) == ("passed", ["b.py"], {})
    assert [(item.status, bool(item.saved)) for item in world.view.items] == [
        ("failed", False),
        ("kept", False),
        ("dropped", True),
    ]


def test_the_judge_picks_among_those_that_passed_and_a_person_takes_another_instead():
    world = racing("best")
    build(world, "a", reviewed=False)
    world.complete("team/b/dev", failed=True)
    build(world, "c", reviewed=False)
    assert world.console("team/judge").spec.profile.read_only
    assert refused(world.complete("team/judge", winner="b", ends_turn=False), "a, c")
    world.complete("team/judge", winner="c")
    assert (world.view.outcome, landed(world)) == ("passed", ["c.py"])
    for name, loser in ("ac", "ca"):
        assert f"team/{name} goes to the merge queue, in place of {loser}'s" in world.take(f"team/{name}").message
        assert (world.view.outcome, landed(world), world.statuses[name]) == ("passed", [f"{name}.py"], "kept")
    assert len([each for each in world.host.heard if each.assignment]) == 4, "no agent worked again"


@pytest.mark.parametrize(
    ("others", "outcome", "files"), [("work", "passed", ["b.py"]), ("idle", "passed", []), ("fail", "failed", [])]
)
def test_an_attempt_that_changes_nothing_does_not_win_by_being_quick(others, outcome, files):
    world = racing("first", on_failure="continue")
    world.complete("team/a/dev")
    assert world.statuses == {"a": "dropped", "b": "running", "c": "running"}
    world.complete("team/c/dev", failed=others == "fail")
    if others == "work":
        world.edit("team/b/dev", "b.py")
    world.complete("team/b/dev")
    assert (world.view.outcome, landed(world)) == (outcome, files)


def test_an_attempt_that_changes_nothing_does_not_win_because_the_others_failed():
    world = racing("best")
    for name in "abc":
        world.complete(f"team/{name}/dev", failed=name != "a")
    assert (world.statuses["a"], world.stall) == ("dropped", "team-failed")


def test_a_race_that_nobody_wins_has_failed():
    world = racing("first", on_failure="continue")
    for name in "abc":
        world.complete(f"team/{name}/dev", failed=True)
    assert (world.view.outcome, "No item passed" in world.view.outcome_reason) == ("failed", True)


def test_keep_none_lands_nothing_and_hands_on_the_reports():
    world = splitting(["a"], ALONE, keep="none")
    world.edit("team/a/dev")
    world.complete("team/a/dev", report="findings")
    assert (landed(world), world.asked(c.SumUp)[0].items["a"].reports) == ([], ("findings",))
    assert world.view.items[0].saved


def test_an_items_own_check_does_not_pass_the_run():
    world = splitting(["a"], team("start>dev>end", dev=CHECK))
    build(world, "a", reviewed=False)
    assert [each.step for each in world.asked(c.RunCheck)] == ["team/a/dev", "end"]


def test_an_item_names_its_own_provider_and_nothing_starts_in_a_pause():
    world = splitting(["a", {"id": "b", "task": "b", "provider": "codex", "model": "big"}], ALONE, parallel=1)
    world.control("pause")
    build(world, "a", reviewed=False)
    assert (world.statuses["b"], landed(world)) == ("queued", [])
    world.control("resume")
    profile = world.console("team/b/dev").spec.profile
    assert (profile.provider, profile.model) == ("codex", "big")


def test_the_last_of_many_items_costs_no_more_than_the_first():
    names = [f"i{number}" for number in range(500)]
    world, sizes = splitting(names, ALONE), []
    for name in names:
        before = len(world.commands)
        world.complete(f"team/{name}/dev")
        if name in {"i10", "i490"}:
            checkpoint = world.record.checkpoints[max(world.record.checkpoints)]
            sizes.append(
                (len(world.commands) - before, len(checkpoint.model_dump_json()), len(world.state.model_dump_json()))
            )
    first, last = sizes
    assert (last[0], world.view.outcome) == (first[0], "passed")
    assert last[1] < 1.1 * first[1]
    assert last[2] < 100_000


def test_a_merge_that_the_sandbox_made_red_is_asked_about_and_costs_no_cycle():
    world = splitting(["a"], ALONE)
    world.checks, world.refusals[c.Verify] = ["fail"], ["port:5432"]
    build(world, "a", reviewed=False)
    assert (world.stall, world.view.refusals[0].holds) == ("check-refused", ["team"])
    world.allow("port:5432")
    assert (world.view.outcome, world.logged("sent-back")) == ("passed", [])
