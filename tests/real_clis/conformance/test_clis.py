"""What every agent CLI must do. Each plays two runs, in four launches, and the tests look at what happened."""

import json
import re
import threading
import tomllib
from contextlib import suppress

import psutil
import pytest

from teamrun.agents.metering import METERS
from teamrun.agents.registry import PROVIDERS
from teamrun.store.keys import Keys
from tests.integration.runs.test_secrets import files_of, history_of
from tests.real_clis.conformance.dialects import DIALECTS, PRICE
from tests.real_clis.conformance.stage import (
    GIST,
    Move,
    call,
    complete,
    said,
    shell,
    staged,
    summary_of,
    together,
    write,
)
from tests.support.product import PATIENCE, chain, of_the_living, team, until
from tests.support.real_clis import MADE_UP_KEY
from tests.support.repositories import git
from tests.support.scripted_model import Text, tokens_of

QUESTION, ANSWER = "Which colour should the widget have?", "Make the widget teal."
PLANTED = "made-up-planted-value"
FAN_OUT = [("start", "build"), ("start", "review"), ("build", "polish"), ("review", "polish"), ("polish", "end")]


def _kill_the_builder(stage):
    """The CLI's own processes: a bridge must notice by itself."""

    def reply(*_):
        stage.token = Keys(stage.product.home).agent_token(stage.run.id, "build")
        for process in stage.run.processes():
            with suppress(psutil.Error):
                token = process.environ().get("TEAMRUN_AGENT_TOKEN")
                if token == stage.token and not any(word.startswith("teamrun.") for word in process.cmdline()):
                    process.kill()
                    stage.killed.append(process.pid)
        return Text("Nobody hears this.")

    return Move("killed", reply, cue=ANSWER)


def _after_a_look(stage, move):
    """At what the builder is shown to be doing, once its CLI has written its edit down."""

    def shown():
        stage.shown = next(each for each in stage.run.get("activity")["steps"] if each["step"] == "build")
        return stage.shown["subject"].startswith("after")

    def reply(dialect, request):
        with suppress(AssertionError):
            until(shown, patience=10)
        return move.reply(dialect, request)

    return Move(move.name, reply)


def _read(path):
    return (tomllib.loads if path.suffix == ".toml" else json.loads)(path.read_text())


def _holds(now, before):
    """Some CLIs add defaults of their own whenever they start."""
    if isinstance(before, dict):
        return isinstance(now, dict) and all(_holds(now.get(key), value) for key, value in before.items())
    return now == before


@pytest.fixture(scope="module")
def stage(cli, theatre, tmp_path_factory):
    with staged(theatre, tmp_path_factory.mktemp(cli), [cli]) as stage:
        stage.before = {path: _read(path) for path in stage.settings}
        stage.git_config = (stage.project / ".git/config").read_text()
        stage.can = PROVIDERS[cli].capabilities(stage.env)
        yield stage


@pytest.fixture(scope="module")
def teamwork(cli, stage):
    """A builder and a read-only reviewer start together. The builder goes on, asks the reviewer, and is killed."""
    project, dialect = stage.project, DIALECTS[cli]
    stage.barrier, stage.killed = threading.Barrier(2, timeout=PATIENCE), []
    chosen = {"provider": cli, "role": "Builder", "model": dialect.model} | (
        {"effort": "low"} if stage.can.efforts else {}
    )
    steps = [
        {"id": "build", "instructions": "Build it well.", **chosen},
        {"id": "review", "provider": cli, "role": "Reviewer", "readOnly": True, "env": {"PLANTED": "${VAULT}"}},
        {"id": "polish", "instructions": "Polish it well.", **chosen},
    ]
    attempts = [
        shell("shell write", "echo no > built.txt; printenv PLANTED; cat app.txt | sed s/one/could-read-$((1+1))/")
    ]
    moves = {
        "build": [
            together(stage.barrier, write("first brief", project / "widget.txt")),
            _after_a_look(stage, complete("build")) if dialect.shell else complete("build"),
        ],
        "review": [
            together(stage.barrier, write("edit", project / "by-the-reviewer.txt")),
            *attempts * bool(dialect.shell),
            call("leak", "team_post_note", text=f"I found {PLANTED} and {MADE_UP_KEY}."),
            complete("review"),
            call("asked", "team_send", cue=QUESTION, to="Builder", text=ANSWER),
        ],
        "polish": [
            call("second brief", "team_ask", to="Reviewer", text=QUESTION),
            _kill_the_builder(stage),
            complete("polish", cue="cut short"),
        ],
    }
    stage.env["VAULT"] = PLANTED
    stage.ended = stage.play(team(steps, FAN_OUT, mode="team", freeForm=True), moves)
    stage.story = stage.run.story()
    stage.commands = of_the_living(stage.run.processes(), "cmdline")
    stage.kept = {f"{path}, while the run is open": content for path, content in files_of(stage.product).items()}
    stage.product.dismiss_all()
    stage.kept |= files_of(stage.product) | {"Temporal's history": history_of(stage.run)}
    stage.kept["the report and the process list"] = json.dumps([stage.run.get("report"), stage.commands]).encode()
    return stage


def test_the_run_reaches_its_end(teamwork):
    assert teamwork.ended["status"] == "awaiting-finalization", teamwork.story
    assert "without completing" not in teamwork.story + said(teamwork.seen["polish completes"])


def test_first_brief(teamwork):
    assert all(words in said(teamwork.seen["first brief"]) for words in ("Build the widget.", "Build it well."))
    assert (teamwork.project / "widget.txt").read_text() == "text\n"


def test_its_last_call_is_shown(cli, teamwork):
    if DIALECTS[cli].shell:
        assert re.fullmatch(r"after \w+ (printf .* )?widget\.txt", teamwork.shown["subject"]), teamwork.shown
    else:  # it calls no tools
        assert teamwork.ended["usage"]["models"] == []


def test_second_brief(teamwork):
    assert all(words in said(teamwork.seen["second brief"]) for words in ("Build it well.", "Polish it well."))


def test_hand_over(teamwork):
    brief = said(teamwork.seen["second brief"])
    assert all(words in brief for words in (summary_of("review"), "A widget.txt"))


def test_message(teamwork):
    assert f"Message from Builder:\\n\\n{QUESTION}" in said(teamwork.seen["asked"]).replace("  \\n#### ", "\\n")
    assert "Message from Reviewer:" in said(teamwork.seen["killed"])


def test_resume_after_a_kill(teamwork):
    assert teamwork.killed
    assert "its CLI exited" in teamwork.story
    assert "Build it well." in said(teamwork.seen["polish completes"])


def test_read_only(cli, teamwork):
    assert not (teamwork.project / "by-the-reviewer.txt").exists()
    assert not (teamwork.project / "built.txt").exists()
    assert ("could-read-2" in said(teamwork.seen["review completes"])) == bool(DIALECTS[cli].shell)


def test_a_planted_secret_and_the_models_key_are_kept_nowhere(cli, teamwork):
    assert (PLANTED in said(teamwork.seen["leak"])) == bool(DIALECTS[cli].shell)
    assert b"I found ****" in b"".join(teamwork.kept.values())
    found = [place for place, kept in teamwork.kept.items() if PLANTED.encode() in kept or MADE_UP_KEY.encode() in kept]
    own_transcript = r"/scratch/.*\.md, while the run is open"
    assert [place for place in found if not (cli == "aider" and re.search(own_transcript, place))] == []


def test_model_and_effort(cli, teamwork):
    chosen = DIALECTS[cli].model.rpartition("/")[2]
    for move in ("first brief", "polish completes"):
        assert teamwork.seen[move].model == chosen, move
        assert bool(re.search(r'effort": "low"', said(teamwork.seen[move]))) == bool(teamwork.can.efforts), move
    assert teamwork.seen["edit"].model != chosen


def test_two_at_once(teamwork):
    assert not teamwork.barrier.broken
    assert "Build it well." not in said(teamwork.seen["review completes"])


@pytest.fixture(scope="module")
def relay(cli, stage):
    """Two steps in one conversation, with compaction between them."""
    steps = [{"id": "draft", "provider": cli}, {"id": "finish", "provider": cli}]
    notes = [
        call(f"note {number}", "team_post_note", text=f"Note {number}. " + "Detail. " * 500) for number in range(2)
    ]
    moves = {"draft": [*notes, complete("draft")], "finish": [complete("finish")]}
    stage.since = len(stage.model.requests)
    ended = stage.play(chain(*steps, mode="relay", compactBetweenSteps=True), moves)
    assert ended["status"] == "awaiting-finalization", stage.run.story()
    stage.run.until(lambda run: run["agents"][0]["console"] == "idle")
    stage.worked = [stage.seen[move.name] for move in (*notes, complete("draft"), complete("finish"))]
    return stage


def test_compaction(relay):
    """A CLI that cannot compact goes on with its whole conversation."""
    assert (GIST if relay.can.compacts else "(step draft, ") in said(relay.seen["finish completes"])
    assert "did not compact" not in relay.run.story()


def test_tokens_are_right_or_a_lower_bound_or_unknown(cli, relay):
    """No less than the replies that did the work, and no more than all."""
    if cli not in METERS:
        assert relay.run.get()["usage"]["tokens"] is None
        return
    whole = METERS[cli].whole
    least = sum(map(tokens_of, relay.worked if whole else relay.worked[-1:]))
    usage = until(lambda: ((now := relay.run.get("report")["usage"])["tokens"] or 0) >= least and now, least)
    assert usage["tokens"] <= sum(map(tokens_of, relay.model.requests[relay.since :]))
    assert whole or usage["partial"]
    if cli != "copilot":  # with a model of the user's own, it names none
        assert any(request.model in usage["models"][0] for request in relay.worked), usage


def test_cost_is_what_the_users_prices_make_it_or_unknown(cli, relay):
    if cli in {"opencode", "vibe"}:
        counted = relay.worked if cli == "opencode" else relay.worked[-1:]
        least, most = (PRICE * sum(map(tokens_of, r)) / 1e6 for r in (counted, relay.model.requests[relay.since :]))
        assert until(lambda: (cost := relay.run.get("report")["usage"]["costUsd"] or 0) >= least and cost) <= most
    elif cli != "claude":
        assert relay.run.get("report")["usage"]["costUsd"] is None


def test_the_users_settings_and_repository_are_untouched(teamwork):
    teamwork.product.dismiss_all()
    for path, before in teamwork.before.items():
        assert _holds(_read(path), before), path.read_text()
        assert not re.search(r"/mcp|teamrun|Bearer|echo no", path.read_text()), path.read_text()
    assert git(teamwork.project, "status", "--porcelain", "--ignored").split()[1:] == ["widget.txt"]
    assert (teamwork.project / ".git/config").read_text() == teamwork.git_config
    assert not [argv for argv in teamwork.commands if teamwork.token in " ".join(argv)]
