"""What an agent is told."""

import pytest

from teamrun.domain import briefs, said_briefs
from teamrun.domain.launch import Plan
from teamrun.domain.report import Report
from teamrun.domain.run.events import Hooked
from teamrun.domain.run.visit import Exchange
from teamrun.domain.snapshot import Change
from tests.simulator.teams import CHECK, CHECKED, LOOP, team
from tests.simulator.world import World


def brief(world, step, *, newcomer=False, task="Add a login", **material):
    plan = Plan(team=world.team, skills={"tdd": "/skills/tdd/SKILL.md"})
    return briefs.brief(plan, world.assignment(step), briefs.Material(task=task, **material), newcomer=newcomer)


QA = {"role": "QA", "instructions": "Try it all.", "skills": ["tdd"], "read_only": True}
EVERY_CYCLE = ["You are QA", "dev: The work of dev.", "ok (values that count: false, true)", "is read-only"]
FIRST_CYCLE = ["Try it all.", "outrank the habits", "Add a login", "/skills/tdd/SKILL.md"]


def in_second_review(meanwhile=lambda _: None, mode="team", **qa):
    world = World(team(*LOOP, mode=mode, qa=QA | qa))
    world.complete("dev")
    assert [words for words in EVERY_CYCLE + FIRST_CYCLE if words not in brief(world, "qa")] == []
    world.complete("qa", ok=False, report="findings")
    meanwhile(world)
    world.edit("dev")
    world.complete("dev")
    return world


def test_a_later_brief_holds_only_what_is_new():
    world = in_second_review()
    text = brief(world, "qa", own_report=Report(feature_summary="The button is dead. " * 3, details="Click it."))
    assert [words for words in EVERY_CYCLE + FIRST_CYCLE if words in text] == EVERY_CYCLE
    assert all(words in text for words in ("cycle 2 of 3", "The button is dead", "Click it.", "team_get_context"))
    known = world.assignment("qa").known
    assert (known.report, known.tree) == ("findings", world.state.baseline.tree)


def lose_conversation(world):
    world.console("qa").end(exit_code=1)
    world.settle()


def compact(world):
    world.console("qa").emit(Hooked, forgot=True)
    world.settle()


def edit_team(world):
    world.apply_edit(world.team)


@pytest.mark.parametrize("meanwhile", [lose_conversation, compact, edit_team])
def test_an_agent_that_may_lack_the_first_brief_gets_the_whole(meanwhile):
    text = brief(in_second_review(meanwhile, restore_conversation=False), "qa")
    assert [words for words in EVERY_CYCLE + FIRST_CYCLE if words not in text] == []


def test_a_relay_is_reminded_of_the_instructions_of_each_role():
    text = brief(in_second_review(mode="relay"), "qa")
    assert ("Try it all." in text, "Add a login" in text) == (True, False)


def test_a_run_with_no_task_starts_from_the_instructions():
    text = brief(World(team(*LOOP, dev={"instructions": "Tidy up."})), "dev", task="")
    assert "Tidy up." in text
    assert "## Task" not in text


@pytest.mark.parametrize(("patch", "words"), [("+```", "``````diff\n+```\n``````"), (None, "team_read_diff")])
def test_a_small_diff_is_given_and_a_large_one_pointed_to(patch, words):
    assert words in brief(World(team(*LOOP)), "dev", patch=patch)


def test_a_failed_checks_output_reaches_the_next_step():
    world = World(team(*CHECKED, dev=CHECK))
    world.checks = ["fail"]
    world.complete("dev")
    assert "2 failed" in brief(world, "fix", check_output={"check.log": "2 failed"})


def test_a_late_meeting_step_hears_each_risk_once_and_what_changed_in_the_shared_tree():
    world = World(team("start>a>lead", "start>b>lead>end", mode="team"))
    assert "b will write in this same working tree" in brief(world, "a")
    for step in "ab":
        world.complete(step, report=step)
    report = Report(feature_summary="x" * 40, risks=["Slow query"], test_hints=["Try Safari"])
    shared = [Change(status="M", path="app.py")]
    text = brief(world, "lead", newcomer=True, reports={"a": report, "b": report}, shared_changes=shared)
    assert [text.count(words) for words in ("Slow query", "Try Safari", "catch up", "- Shared working tree:")] == [
        1
    ] * 4


@pytest.mark.parametrize("risks", [[], ["Slow query"]])
def test_a_step_that_is_handed_a_risk_learns_how_to_settle_it(risks):
    world = World(team(*LOOP))
    world.complete("dev", report="dev")
    text = brief(world, "qa", reports={"dev": Report(feature_summary="x" * 40, risks=risks)})
    assert ("word for word into `settledRisks`" in text) == bool(risks)


def test_a_persons_words_come_before_a_handoff_that_they_may_overrule():
    world = World(team(*LOOP))
    world.complete("dev")
    said = said_briefs.section([Exchange(answer="Try Safari too")], {}, Plan(team=world.team), world.visit("qa").step)
    text = brief(world, "qa", said=said)
    assert text.index("it outranks the task") < text.index("Try Safari too") < text.index("## Hand-off")


@pytest.mark.parametrize("text", ["/clear", "!rm -r ."])
def test_no_text_begins_as_a_command(text):
    assert briefs.envelope([text], "abc").startswith("From teamrun")
