"""Who plays a step, how texts reach it, and what teammates may say."""

from datetime import timedelta

import pytest

from teamrun.domain.console import Ending
from teamrun.domain.run import commands as c
from teamrun.domain.run.agents import messages
from teamrun.domain.run.context import Run
from teamrun.domain.run.events import Hooked
from tests.simulator.teams import LINE, LOOP, READ_ONLY, team
from tests.simulator.world import World, refused


@pytest.fixture
def world():
    return World(team("start>dev>qa>docs>end", mode="team", qa=READ_ONLY))


@pytest.mark.parametrize(
    ("change", "generation", "resumed"),
    [
        ({}, 1, None),
        *((change, 2, "dev-1") for change in (READ_ONLY, {"model": "m"}, {"env": {"A": "1"}}, {"own_worktree": True})),
        ({"verify_in_browser": True}, 2, "dev-1"),
        *(({name: "other"}, 1, None) for name in ("provider", "account", "effort")),
    ],
)
def test_the_relay_goes_on_relaunches_or_starts_afresh_and_a_step_returns_to_its_own(change, generation, resumed):
    world = World(team(*LOOP, qa=change))
    world.complete("dev")
    spec = world.console("qa").spec
    assert (spec.generation, spec.conversation) == (generation, resumed)
    assert spec.agent == ("qa" if "other" in change.values() else "dev")
    world.complete("qa", ok=False)
    assert (world.agent("dev"), world.state.agents["dev"].conversation) == ("dev", "dev-1")


@pytest.mark.parametrize(
    ("compacting", "qa", "between"), [(["claude"], {}, ["compact"]), ([], {}, []), (["claude"], READ_ONLY, [])]
)
def test_the_relay_compacts_where_it_can(compacting, qa, between):
    world = World(team(*LINE, compact_between_steps=True, qa=qa), compacting=compacting)
    world.complete("dev")
    assert world.heard("dev") == ["brief", *between, "brief"]


def test_a_team_has_one_agent_for_each_role_which_takes_no_turn_early():
    world = World(team("start>dev>qa>fix>end", mode="team", fix={"role": "dev"}))
    assert world.heard("qa") == []
    world.complete("dev")
    world.complete("qa")
    assert (world.agent("fix"), sorted(world.host.consoles)) == ("dev", ["dev", "qa"])


def test_texts_wait_out_a_dialog_and_arrive_once_in_order(world):
    world.report("qa", "blocked", "permission-prompt")
    world.send("dev", "qa")
    world.complete("dev")
    assert (world.heard("qa"), world.stall) == ([], "permission-prompt")
    world.end_turn("qa")
    world.restart()
    world.end_turn("qa")
    assert (world.heard("qa"), world.stall) == (["message", "brief"], None)


def test_an_unconfirmed_brief_is_resent_with_one_alert_and_one_relaunch():
    world = World(team(*LINE), deaf=True)
    assert [order.generation for order in world.asked(c.Deliver)] == [1] * 4 + [2] * 4
    assert (len(world.logged("alert")), len(world.logged("relaunched")), world.stall) == (1, 1, "undelivered")


def test_a_cli_that_never_starts_is_relaunched_once():
    world = World(team(*LINE), stillborn=True)
    assert (len(world.asked(c.Open)), world.stall, world.view.stalled.detail) == (2, "not-started", "no such option")
    world.stillborn = False
    world.control("resume")
    assert world.heard("dev") == ["brief"]


def test_an_idle_agent_is_nudged_twice(world):
    for _ in range(3):
        world.end_turn("dev")
    assert (world.heard("dev"), world.stall) == (["brief", "nudge", "nudge"], "no-completion")


def test_an_agent_that_a_person_talks_to_is_left_alone_even_after_a_reboot(world):
    world.report("dev", "idle", attended=True)
    world.reboot()
    assert (world.heard("dev"), world.stall) == (["brief"], "with-person")


@pytest.mark.parametrize(
    ("state", "reason"),
    [("blocked", "permission-prompt"), ("blocked", "login"), ("error", "login")],
)
def test_a_stall_is_named_and_clears_when_the_agent_moves(world, state, reason):
    world.report("dev", state, reason)
    stall = world.view.stalled
    assert (world.view.status, stall.reason, stall.step, stall.since) == ("waiting", reason, "dev", world.now)
    assert "teamrun" in stall.remedy
    world.report("dev", "working")
    assert (world.view.status, world.stall) == ("running", None)


def test_silence_is_a_stall_until_it_ends(world):
    world.alarm("dev", "silent")
    assert world.stall == "silent"
    world.alarm("dev", "moving")
    assert world.stall is None


@pytest.mark.parametrize(("exit_code", "relaunches"), [(1, 4), (-9, 19)])
def test_a_cli_that_keeps_dying_stalls(world, exit_code, relaunches):
    while "dev" in world.host.consoles:
        world.console("dev").end(exit_code=exit_code)
        world.settle()
    assert (world.stall, world.heard("dev")) == ("cli-exited", ["brief", *["carry-on"] * relaunches])


def test_an_agent_writes_along_its_connections_and_replies(world):
    assert refused(world.send("dev", "docs"), "You may write to: qa.")
    assert refused(world.send("dev"), "You may write to: qa.")
    assert refused(world.send("qa", "dev"))
    assert world.send("dev", "QA").accepted
    assert world.send("qa", "dev").accepted
    roster = messages.roster(Run(world.state, world.now), world.state.agents["dev"])
    assert [(each.read_only, each.you_may_write) for each in roster] == [(False, False), (True, True), (False, False)]


def test_free_form_reaches_several_but_asks_only_one():
    world = World(team("start>dev>qa>docs>end", mode="team", free_form=True))
    assert refused(world.send("dev", "qa", "docs", ask=True), "one teammate")
    world.send("dev", "qa", "docs")
    assert (world.heard("docs"), world.at) == (["message"], ["dev"])
    assert refused(world.complete("docs"), "no step")


def test_an_asker_rests_until_the_reply_and_a_mute_teammate_is_named(world):
    world.send("dev", "qa", ask=True)
    world.end_turn("dev")
    for _ in range(3):
        world.end_turn("qa")
    assert (world.heard("qa"), world.heard("dev")) == (["message", "reminder", "reminder"], ["brief"])
    assert (world.stall, world.view.stalled.step) == ("no-reply", "qa")
    world.send("qa", "dev")
    assert (world.heard("dev"), world.stall) == (["brief", "message"], None)


def test_two_askers_in_one_role_each_get_a_reply():
    world = World(team("start>a>lead", "start>b>lead>end", mode="team", a={"role": "dev"}, b={"role": "dev"}))
    for step in "ab":
        world.send(step, "lead", ask=True)
        world.end_turn(step)
    world.send("lead", "dev")
    world.send("lead", "dev")
    assert world.heard("a") == world.heard("b") == ["brief", "message"]


def test_sends_are_budgeted():
    world = World(team("start>a>b>c>d>end", mode="team", free_form=True), held=[c.Open])

    def accepted(sender, *recipients):
        return sum(world.send(sender, to).accepted for to in recipients for _ in range(13))

    world.send("a", "b", text="hello")
    assert refused(world.send("a", "b", text="hello"), "already sent")
    assert 1 + accepted("a", "b") == messages.SENDS_PER_PAIR
    assert messages.SENDS_PER_PAIR + accepted("a", "c", "d") == messages.SENDS_PER_SENDER
    accepted("b", "a", "c", "d")
    assert refused(world.send("c", "a"), "ten minutes")
    world.now += timedelta(minutes=10)
    assert world.send("c", "a").accepted


@pytest.mark.parametrize("ending", list(Ending))
def test_a_message_brings_a_dead_teammate_back_with_its_memory(world, ending):
    world.send("dev", "qa")
    world.end_turn("qa")
    world.console("qa").end(ending)
    world.send("dev", "qa")
    assert (world.heard("qa"), world.console("qa").spec.conversation) == (["message", "message"], "qa-1")


def test_after_a_reboot_only_unfinished_turns_carry_on():
    world = World(team("start>a>end", "start>b>end"))
    world.complete("a")
    world.reboot()
    assert (world.heard("a"), world.heard("b")) == (["brief"], ["brief", "carry-on"])
    assert [world.console(step).spec.conversation for step in "ab"] == ["a-1", "b-1"]
    world.complete("b")
    assert world.at == ["end"]


def test_the_settings_can_make_a_reboot_wait_and_start_blank_with_the_whole_brief():
    world = World(team(*LINE, dev={"restore_conversation": False}))
    world.reboot(wait_for_word=True)
    assert (world.stall, world.host.consoles) == ("restarted", {})
    world.control("resume")
    assert (world.console("dev").spec.conversation, world.host.heard[-1].assignment.step) == (None, "dev")


def test_a_brief_is_not_lost_with_a_host_that_dies_during_the_launch():
    world = World(team(*LINE), held=[c.Open])
    world.reboot()
    world.release()
    assert world.heard("dev") == ["brief"]


def test_a_conversation_that_will_not_reopen_is_left_for_a_new_one_with_the_whole_brief(world):
    world.held.add(c.Open)
    for _ in range(3):
        world.console("dev").end(exit_code=1)
        world.settle()
        world.carry_out(world.todo[0])
    world.release()
    assert [order.conversation for order in world.asked(c.Open) if order.agent == "dev"] == [
        None,
        "dev-1",
        "dev-1",
        None,
    ]
    assert "on a new conversation" in world.logged("relaunched")[-1].text
    assert (world.stall, world.host.heard[-1].assignment.step) == (None, "dev")


def test_of_two_agents_in_one_role_either_can_be_written_to():
    twins = {name: {"role": "Reviewer"} for name in "ab"}
    world = World(team("start>dev>a>end", "dev>b>end", mode="team", free_form=True, **twins))
    world.complete("dev")
    for name in "ab":
        world.end_turn(name)
    assert world.send("dev", "b", text="hello").message == "Sent to Reviewer (b)."
    assert world.send("dev", "reviewer (a)", text="hello").accepted
    assert [agent for _, agent in world.record.mail] == [world.agent("b"), world.agent("a")]


def test_the_first_console_starts_while_the_baseline_is_taken():
    world = World(team("start>dev>end", mode="team"), held=[c.Prepare])
    assert ([order.agent for order in world.asked(c.Open)], world.asked(c.Deliver)) == (["dev"], [])


def test_a_console_that_failed_to_open_ahead_is_tried_again_for_its_step():
    world = World(team(*LINE, mode="team"), held=[c.Deliver])
    world.failures[c.Open] = "The folder is gone."
    world.release()
    assert world.logged("console")[0].detail == "The folder is gone."
    world.complete("dev")
    assert (world.stall, world.heard("qa")) == (None, ["brief"])


def test_a_person_reopens_a_closed_console_on_its_conversation_and_it_takes_no_turn():
    world = World(team("start>dev>end"))
    world.complete("dev")
    world.control("close-consoles")
    assert refused(world.control("open-console", agent="nobody"), "dev")
    for _ in range(2):
        world.control("open-console", agent="dev")
    assert [order.conversation for order in world.asked(c.Open)] == [None, "dev-1"]
    assert (world.view.agents[0].console, world.heard("dev")) == ("idle", ["brief"])


def test_what_a_sandbox_denies_is_in_the_timeline(world):
    world.console("dev").emit(Hooked, denied="Bash was refused: git push")
    world.settle()
    assert [(entry.step, entry.detail) for entry in world.logged("denied")] == [("dev", "Bash was refused: git push")]
