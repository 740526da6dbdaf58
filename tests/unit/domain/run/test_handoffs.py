"""Completions, questions, a person's controls and the end of a run."""

from datetime import UTC, datetime

import pytest

from teamrun.domain.notices import occasions
from teamrun.domain.run import commands as c
from teamrun.domain.run.events import Completion
from tests.simulator.teams import CHECK, CHECKED, LINE, LOOP, READ_ONLY, REVIEWS, team
from tests.simulator.world import ROOT, World, refused


@pytest.fixture
def world():
    return World(team(*LINE, mode="team", qa=READ_ONLY))


@pytest.fixture
def ended(world):
    world.complete("dev")
    world.complete("qa")
    return world


def test_a_failed_step_waits_for_a_person_and_is_tried_again_in_the_same_cycle(world):
    world.complete("dev", failed=True)
    assert (world.view.status, world.stall) == ("waiting", "step-failed")
    world.control("resume")
    world.complete("dev")
    assert world.view.path == ["dev", "qa"]


def test_a_second_completion_is_refused_and_written_down(world):
    world.complete("dev")
    assert refused(world.complete("dev", ok=True), "on qa", "loop-back")
    assert "ok=true" in world.logged("ignored")[0].text


def test_a_retry_is_answered_alike_and_never_completes_the_next_cycle():
    world = World(team(*LINE))
    first = world.complete("dev", report="same", ends_turn=False)
    assert world.complete("dev", report="same", ends_turn=False).message == first.message
    assert refused(world.complete("dev", ends_turn=False))
    assert world.visit("qa").phase == "working"


def test_late_edits_are_charged_to_their_step_and_told_to_the_next(world):
    world.complete("dev", ends_turn=False)
    world.edit("dev")
    world.end_turn("dev")
    world.end_turn("qa")
    assert world.logged("late-edit")[0].step == "dev"
    assert "app.py" in world.host.heard[-1].delivery.text


def test_a_completion_moves_the_workspace(world):
    world.complete("dev", workspace="/other")
    assert world.assignment("qa").before.root == world.console("qa").spec.profile.cwd == "/other"


@pytest.mark.parametrize(
    ("step", "run", "at"), [("manual", None, "dev"), ("auto", "manual", "dev"), ("manual", "auto", "qa")]
)
def test_manual_mode_waits_for_a_hand_off(step, run, at):
    world = World(team(*LINE, dev={"handoff": step}), handoff=run)
    world.complete("dev")
    assert world.at == [at]
    world.control("handoff")
    assert at not in world.at


@pytest.mark.parametrize("choice", [{"to": "end"}, {"flags": {"ok": "true"}}])
def test_a_hand_off_forces_a_step_along_the_way_that_the_person_picks(choice):
    world = World(team(*LOOP))
    world.control("handoff")
    assert refused(world.control("handoff"), "end (ok=true)")
    world.control("handoff", **choice)
    assert (world.at, world.console("qa").in_turn) == (["end"], False)


def test_a_brief_that_was_withdrawn_too_late_is_interrupted():
    world = World(team(*LINE, mode="team"), held=[c.Deliver, c.Withdraw])
    world.control("handoff")
    world.held = {c.Withdraw}
    world.settle()
    assert (world.heard("dev"), world.console("dev").in_turn) == (["brief"], False)


def test_a_wait_passes_on_the_answer_and_the_flags():
    world = World(team("start>dev>wait", "wait>qa if go and ok", wait={"question": "Ship?"}))
    world.complete("dev", ok=True)
    question = world.view.question
    assert (question.text, world.state.pending) == ("Ship?", {})
    assert question.summary == "dev: The work of dev.\nFlags so far: ok=true"
    world.restart()
    assert refused(world.answer(), "go=true")
    world.answer("Do", question=question.id, flags={"go": True})
    assert world.assignment("qa").incoming.exchanges[0].answer == "Do"
    assert refused(world.answer(question=question.id), "no longer open")


@pytest.mark.parametrize("path", ["start>dev>qa", "start>dev>wait>qa"])
@pytest.mark.parametrize(("onward", "step"), [(True, "qa"), (False, "dev")])
def test_a_step_that_needs_input_pauses_once_and_gets_the_answer_back(path, onward, step):
    world = World(team(path, max_cycles=1))
    world.complete("dev", needsInput=True)
    assert world.view.question.text.startswith("The work of dev.")
    world.answer(onward=onward)
    assert (world.at, world.view.status, world.state.root.cycles["dev"]) == ([step], "running", 1)


def test_a_step_that_is_reopened_before_it_was_briefed_gets_its_brief():
    world = World(team(*LINE), deaf=True)
    world.request(Completion, feature_summary="From outside", failed=True)
    world.deaf = False
    world.control("resume")
    world.control("resume")
    assert world.assignment("dev").cycle == 1


def test_only_the_step_that_ended_the_run_can_send_it_back():
    world = World(team(*LOOP, mode="team"))
    world.complete("dev")
    world.complete("qa", ok=True)
    assert (world.view.status, len(world.host.consoles)) == ("awaiting-finalization", 2)
    assert refused(world.complete("dev"), "only a person")
    world.complete("qa", ok=False)
    assert world.at == ["dev"]


def test_a_branch_can_take_back_an_end():
    world = World(team(*REVIEWS))
    for step in ("dev", "a", "b"):
        world.complete(step, ok=True)
    world.complete("a", ok=False)
    assert world.at == ["dev"]


@pytest.mark.parametrize("paths", [["start>a>b>wait>end"], ["start>a>wait", "start>b>wait>end"]])
def test_no_step_takes_back_what_a_person_has_approved(paths):
    world = World(team(*paths))
    world.complete("a")
    world.complete("b")
    world.answer()
    assert refused(world.complete("b"), "only a person")


def test_finish_needs_an_end(world):
    assert refused(world.control("finish"), "not reached an end")


def test_a_finish_that_fails_leaves_everything_in_place(ended):
    ended.failures[c.Conclude] = "A hook said no."
    assert refused(ended.control("finish"), "A hook said no.")
    assert (ended.view.status, len(ended.host.consoles)) == ("awaiting-finalization", 2)
    ended.control("finish")
    assert (ended.view.status, ended.host.consoles) == ("finished", {})


def test_cancel_ends_a_console_that_was_on_its_way_and_starts_nothing_more():
    world = World(team(*LINE), held=[c.Open])
    world.control("cancel")
    world.release()
    assert (world.view.status, world.host.consoles, world.asked(c.Conclude)) == ("cancelled", {}, [])
    assert refused(world.control("resume"), "cancelled")


@pytest.mark.parametrize("reason", ["paused", "reset"])
def test_nothing_starts_after_a_pause_or_a_reset_until_a_person_resumes(world, reason):
    world.control("pause") if reason == "paused" else world.restart(after_reset=True)
    world.complete("dev")
    assert (world.view.status, world.stall, world.heard("qa")) == ("paused", reason, [])
    world.control("resume")
    assert world.heard("qa") == ["brief"]


def test_closing_the_consoles_keeps_the_run(world):
    world.control("close-consoles")
    assert not world.host.consoles
    world.control("resume")
    assert (world.heard("dev"), world.console("dev").spec.conversation) == (["brief", "carry-on"], "dev-1")


def test_an_edit_applies_from_the_next_step(world):
    assert refused(world.apply_edit(team("start>qa>end", mode="team")), "dev")
    world.apply_edit(team("start>dev>docs>end", mode="team", dev=CHECK))
    world.complete("dev")
    assert (world.assignment("docs").revision, world.asked(c.RunCheck)) == (1, [])


def test_a_rewind_puts_back_the_files_and_the_cycles(world):
    world.edit("dev")
    world.complete("dev")
    world.held = {c.Rewind}
    world.rewind("dev")
    assert refused(world.control("loop-back", step="qa"), "being rewound")
    world.release()
    assert (world.at, world.trees[ROOT], world.state.root.cycles) == (["dev"], 0, {"dev": 1})


def test_a_rewind_that_failed_and_was_given_up_never_runs_later(world):
    world.failures = {c.Rewind: "The disk is full.", c.Prepare: "Git is locked."}
    world.rewind("dev")
    world.control("loop-back", step="dev")
    world.edit()
    world.control("resume")
    assert (world.at, world.stall, world.trees[ROOT]) == (["dev"], None, 1)


def test_a_fork_from_a_branch_takes_its_siblings_along():
    source = World(team(*REVIEWS))
    source.complete("dev")
    fork = World(source.team, start_from=source.checkpoint("b"), baseline=source.state.baseline)
    assert fork.at == ["a", "b"]


@pytest.mark.parametrize(("action", "tree"), [("restore", 0), ("resume", 1)])
@pytest.mark.parametrize("forced", [False, True])
def test_a_read_only_step_that_wrote_stalls(world, forced, action, tree):
    world.complete("dev")
    world.edit("qa")
    world.control("handoff") if forced else world.complete("qa")
    assert (world.stall, world.view.stalled.detail) == ("read-only-broken", "M app.py")
    world.control(action)
    assert (world.at, world.trees[ROOT]) == (["end"], tree)


def test_a_change_that_a_person_accounts_for_is_only_a_risk(world):
    world.complete("dev")
    world.report("qa", "working", attended=True)
    world.edit()
    world.complete("qa")
    assert "Changed by others" in world.visit("end").incoming.risks[0]


def test_finish_is_told_which_tree_last_passed():
    world = World(team(*CHECKED, dev=CHECK))
    world.edit("dev")
    world.complete("dev")
    world.edit()
    world.control("finish")
    assert world.asked(c.Conclude)[0].passed_tree == "tree1"


def test_a_step_in_its_own_checkout_cannot_move_the_run_and_the_next_is_told():
    world = World(team(*LINE, dev={"own_worktree": True}))
    world.complete("dev", workspace="/elsewhere")
    assert world.view.workspace == "/project"
    assert world.assignment("qa").incoming.risks[0].startswith("workspaceCwd was refused")


def test_a_rewind_to_an_entry_that_a_person_granted_is_not_blocked():
    world = World(team(*LOOP, max_cycles=1))
    world.complete("dev")
    world.complete("qa", ok=False)
    world.control("handoff")
    world.rewind("dev")
    assert (world.view.status, world.visit("dev").cycle) == ("running", 2)


def test_a_finish_that_is_asked_for_ahead_waits_for_the_end_and_is_tried_once():
    world = World(team(*LINE))
    assert world.control("finish", once_ended=True).accepted
    assert world.view.finishes_at_end
    world.complete("dev")
    world.failures[c.Conclude] = "The hook said no."
    world.complete("qa")
    assert (world.view.ready_to_finish, world.logged("alert")[0].detail) == (True, "The hook said no.")
    (notice,) = occasions(world.view, [], "", datetime.now(UTC)).values()
    assert "Finish failed. The hook said no." in notice.body
    assert "finished now" in world.control("finish", once_ended=True).message
    assert (world.view.status, world.view.unfinished_because) == ("finished", "")


def test_work_that_was_not_approved_is_not_finished_unasked():
    world = World(team("start>dev>wait>end", wait={"approval": True}))
    world.control("finish", once_ended=True)
    world.complete("dev")
    world.answer("no")
    assert (world.view.ready_to_finish, world.view.outcome) == (True, "failed")
    assert "answered no" in world.view.outcome_reason
    world.control("loop-back", step="dev")
    world.complete("dev")
    world.answer("yes")
    assert world.view.status == "finished"
