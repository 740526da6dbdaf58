"""The command line, for scripts and on a terminal."""

import socket

import pytest

from teamrun.cli.client import Client
from teamrun.cli.runs.follow import Follower
from teamrun.domain.errors import TeamrunError
from tests.support.product import Run, chain, step, team, until
from tests.support.runs import (
    ANSWER,
    BUSY,
    SUMMARY,
    Shell,
    briefed,
    calling,
    save_team,
    stall,
)

ESCAPES = "\x1b]0;title\x07\x1b[2J\x1b]52;c;aGk=\x07\x9b31m\x08"
DETACH = "\x1d"


def test_a_script_drives_a_run_by_exit_codes_and_json(product, project):
    save_team(project, chain(step("dev", {"run": "echo two >> app.txt"}), ANSWER))
    (project / "inner").mkdir()
    run = product.json("run", "ours", "add a line", cwd=project / "inner", code=3)
    prefix = run["id"][:7]

    assert (run["status"], run["path"], run["question"]["text"]) == ("waiting", ["dev", "ask"], "Go on?")
    assert (run["stalled"], run["workspace"]) == (None, str(project))
    assert (run["usage"]["tokens"], run["usage"]["costUsd"]) == (None, None)
    assert run["triggeredBy"]["kind"] == "command-line"
    assert f"teamrun answer {run['id']} TEXT" in product.cli("inbox").stdout
    assert [each["id"] for each in product.json("runs", cwd=project)] == [run["id"]]
    assert "has not reached an end" in product.json("finish", prefix, code=1)["error"]
    assert "NAME=VALUE" in product.json("answer", prefix, "yes", "--flag", "oops", code=2)["error"]
    assert "teamrun add-cycles --help" in product.json("add-cycles", prefix, "none", code=2)["error"]
    assert "teamrun runs --all" in product.json("show", "zzz", code=2)["error"]
    assert "needs a terminal" in product.cli("attach", prefix, code=2).stderr
    product.json("answer", prefix, "yes")
    assert product.json("wait", prefix)["status"] == "awaiting-finalization"
    assert product.cli("diff", prefix).stdout.endswith(" one\n+two\n")
    product.json("loop-back", prefix, "dev")
    product.json("wait", prefix, code=3)
    product.json("cancel", prefix)
    assert product.json("wait", prefix, code=1)["status"] == "cancelled"
    assert product.json("log", prefix)[-1]["kind"] == "cancelled"

    save_team(project, chain(step("dev")))
    assert product.json("again", prefix, "--finish")["status"] == "finished"
    save_team(project, chain(step("dev", BUSY)))
    busy = product.json("run", "ours", "--detach", "--task-file", "-", cwd=project, stdin="from a pipe")
    assert product.json("wait", busy["id"], "--timeout", "0.1", code=4)["task"] == "from a pipe"


def test_an_answer_that_lacks_a_field_advises_a_restart(product, monkeypatch):
    monkeypatch.setenv("TEAMRUN_HOME", str(product.home.root))
    with pytest.raises(TeamrunError, match="teamrun restart"):
        Client().get("/api/status")["temporal"]["ofALaterRelease"]


def test_a_run_on_a_terminal_asks_in_place_and_detaches(product, project):
    edges = [("start", "dev"), ("dev", "ask"), ("ask", "dev", {"go": False}), ("ask", "slow", {"go": True})]
    save_team(
        project, team([step("dev", {"flags": {}}), ANSWER, step("slow", BUSY)], [*edges, ("slow", "end")], maxCycles=1)
    )
    with Shell(product, "run", "ours", "a task", cwd=project) as shell:
        for asked, typed in [
            ("Your answer to ask: ", "no flag"),
            ("must set flags", ""),
            ("Your answer to ask: ", "once more --flag go=false"),
            ("Cycles to add: ", "1"),
            ("Your answer to ask: ", "fine --flag go=true"),
        ]:
            shell.expect(asked)
            shell.type(typed and f"{typed}\r")
        shell.expect("slow starts")
        shell.type("\x03")
        shell.expect("Detached.")
        assert shell.exit_code() == 0

    run = Run(product, product.get("/api/runs", project=str(project))[0]["id"])
    assert "Their answer: fine\n" in briefed(run, "slow")
    assert run.get()["status"] == "running"


def test_a_person_types_into_a_console_and_a_half_typed_line_holds_a_brief(own_product, project):
    product = own_product
    product.configure({"clocks": {"receipt": 4}})
    run = product.start(chain(step("dev", {"run": "echo from-earlier"}), ANSWER, step("qa")), project)
    run.wait()
    with Shell(product, "attach", run.id) as console:
        console.expect("Ctrl-] detaches")
        console.expect("from-earlier")
        console.expect("team_complete_step: Accepted")
        console.type("half a li")
        console.expect("half a li")
        run.steer("answer", text="yes")
        assert stall(run)["reason"] == "half-typed"
        assert not run.briefs("qa")
        console.type(f"ne\r{DETACH}")
        console.expect("Left the console")
        assert console.exit_code() == 0

    run.until(lambda found: found["status"] == "awaiting-finalization")
    assert run.heard()[1] == "half a line"
    assert len(run.briefs("qa")) == 1
    run.steer("close-consoles")
    with Shell(product, "attach", run.id) as console:
        console.expect("half a line")
        console.type("x")
        console.expect("Enter reopens it")
        console.type("\r")
        run.until(lambda found: found["agents"][0]["console"] == "idle")
        console.type("still there?\r")
        until(lambda: run.heard("still there?"))
    run.steer("finish")
    with Shell(product, "attach", run.id, "qa") as recording:
        recording.expect("half a line")
        assert recording.exit_code() == 0


def test_escape_sequences_stay_text(product, project):
    calls = [calling("team_post_note", text=f"note{ESCAPES}"), calling("team_send", to="qa", text=f"mail{ESCAPES}")]
    work = {"calls": calls, "summary": SUMMARY + ESCAPES, "run": r"printf '\033[2J' > $(printf 'a\033[2J')"}
    steps = step("dev", work, role=f"Dev{ESCAPES}"), step("qa"), ANSWER | {"question": f"Well{ESCAPES}?"}
    run = product.start(chain(*steps, mode="team"), project, task=f"task{ESCAPES}\x1b[201~\r/exit\r")
    run.wait()

    assert "task31m\n/exit" in run.briefs("qa")[0]
    for command, words in {"show": "task", "log": SUMMARY, "notes": "note", "messages": "mail", "diff": "a"}.items():
        with Shell(product, command, run.id) as shell:
            assert shell.exit_code() == 0
        assert words in shell.output.decode()
        assert not any(part in shell.output.decode() for part in ("\x1b]", "\x1b[2J", "\x9b", "\x07", "\x08")), command


def test_following_a_run_at_rest_waits_for_no_change(product, project, monkeypatch):
    run = product.start(chain(step("dev")), project)
    monkeypatch.setenv("TEAMRUN_HOME", str(product.home.root))

    class Impatient(Client):
        def get(self, path, unless=None, **query):
            assert not (query["wait"] and query["version"]), "It would wait for a change that never comes."
            return super().get(path, unless, **query)

    follower = Follower(Impatient(), run.wait(), as_json=False)
    assert [follower.follow()["status"] for _ in range(2)] == ["awaiting-finalization"] * 2


def test_the_demo_runs_with_and_without_a_terminal(product):
    run = product.json("demo")
    assert (run["path"], run["warnings"]) == (["dev", "dev", "qa", "dev", "qa", "ship"], [])
    assert "red already" not in product.cli("log", run["id"]).stdout
    with Shell(product, "demo") as shell:
        shell.expect("Your answer to ship: ")
        shell.type("yes\r")
        shell.expect("The run is finished")
        assert shell.exit_code() == 0


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"readonly": True}, ["ours.json:1", "readOnly"]),
        ({"provider": "codex"}, ["not on PATH", "Install it with"]),
        ({"skills": ["absent"]}, ["no skill", "SKILL.md"]),
        ({"env": {"KEY": "${ABSENT}"}}, ["not set", "Export ABSENT"]),
        ({"account": "absent"}, ["Add [accounts.absent]"]),
    ],
)
def test_a_faulty_team_starts_nothing(own_product, project, fields, words):
    save_team(project, chain(step("dev") | fields))
    _refused(own_product, project, "ours", words)


def test_faulty_surroundings_start_nothing(own_product, project):
    save_team(project, chain(step("dev")))
    _refused(own_product, project, "our", ["no team", "ours", "teamrun teams list"])
    _refused(own_product, project, "build-then-verify", ["No agent CLI", "Install"])
    _refused(own_product, own_product.folder, "ours", ["not in a git repository", "git init"])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = {"TEAMRUN_PORT": str(taken.getsockname()[1])}
        _refused(own_product, project, "ours", ["already in use", "Set TEAMRUN_PORT"], env=port, code=1)
    own_product.home.settings.write_text("maxAgent = 2")
    _refused(own_product, project, "ours", ["settings.toml", "maxAgents"])


def _refused(product, folder, name, words, code=2, env=None):
    done = product.cli("run", name, "a task", cwd=folder, code=code, env=env)
    assert all(word in done.stderr for word in words), done.stderr
    assert not done.stdout
    until(lambda: not product.processes(), "the refused start to leave nothing")
