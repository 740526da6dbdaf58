"""Following a run on a terminal, naming it `last`, and what the digest and the statistics then say of it."""

import re
import subprocess

from tests.integration.management.conftest import tools_in
from tests.support.product import TEAMRUN, chain, new_project, step, team, until
from tests.support.runs import ANSWER, ended, once_there_is, project_settings, save_team
from tests.support.terminal import Terminal

SECRET = "made-up-0123456789abcdef"


def completions(product, folder, line):
    """What bash offers after the line, by the script that the user has installed."""
    script = f"""eval "$(teamrun completion bash)"; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _teamrun_completion teamrun; echo "${{COMPREPLY[@]}}" """
    env = product.env | {"PATH": f"{TEAMRUN.parent}:{product.env['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=folder, env=env, capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout.split()


def test_a_split_run_is_followed_at_80_columns_and_answered_in_place(product, project, tmp_path):
    go = once_there_is(tmp_path / "go")
    work = step("dev", {"run": f"echo {SECRET} >/dev/null; if [ $TEAMRUN_ITEM = slow ]; then {go}; fi"}, role="Dev")
    work["check"] = f"printf 'ok 1\\n\\033[2Jok %s\\n' $API_TOKEN; if [ $TEAMRUN_ITEM = tested ]; then {go}; fi"
    items = [{"id": name, "task": name} for name in ("slow", "tested", "quick")]
    build = {"id": "build", "kind": "team", "team": chain(work, ANSWER), "each": items}
    run = product.start(chain(build), project, env={"API_TOKEN": SECRET})
    with Terminal(product, "log", "last", "--follow", cwd=project, size=(24, 80)) as terminal:
        for text in (f"Run echo {'*' * len(SECRET)} >/dev/null", "Check printf", f"│ ok {'*' * len(SECRET)}"):
            terminal.shows(text)
        terminal.shows("Your answer to build/quick/ask:")
        terminal.type("yex\x7f")
        clock = re.compile(r"slow Dev .* (\d:\d\d)$", re.MULTILINE)
        run.steer("add-cycles", count=1)  # news must not tear the answer apart
        before = until(lambda: clock.findall(terminal.screen))
        until(lambda: clock.findall(terminal.screen) > before, "the panel to be drawn again")
        terminal.type("s\r")
        terminal.shows("1 kept, 2 running")
        assert "Your answer to build/quick/ask: yes\n" in terminal.screen
        assert terminal.output.count(b"Your answer to build/quick/ask:") == 1
        assert SECRET.encode() not in terminal.output
        assert b"\x1b[2J" not in terminal.output
        terminal.type("\x03")
        assert terminal.exit_code() == 0
        assert "At work for" not in terminal.screen
    assert {each["step"]: each["kind"] for each in run.get("activity")["steps"]} == {
        "build/slow/dev": "tool",
        "build/tested/dev": "check",
    }


def test_a_night_of_runs_is_digested_compared_and_completed(own_product, project, tmp_path):
    product = own_product
    project_settings(project, 'check = "! ls broken"')
    once = chain(step("dev", {"run": "date > $TEAMRUN_RUN.txt"}), name="Once")
    twice = team(
        [
            step("dev", {"run": "echo 1 > two.txt"}, {"run": "echo 2 > two.txt"}),
            step("qa", *({"flags": {"ok": ok}} for ok in (False, True))),
        ],
        [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})],
        name="Twice",
    )
    save_team(project, once, "once")
    assert completions(product, project, "teamrun run o") == ["once"]
    assert completions(product, project, "teamrun rewind last --cy") == ["--cycle"]
    assert not product.home.history.exists(), "completing starts no service"
    assert "There has been no run in" in product.cli("show", "last", cwd=project, code=2).stderr

    teams = [once, twice, chain(step("dev", {"run": "touch broken"}), name="Once"), chain(ANSWER, name="Asks")]
    merged, waiting, broken, asking = (product.start(each, project, workspace="worktree") for each in teams)
    elsewhere = product.start(once, new_project(tmp_path / "other"))
    for run in (merged, waiting, broken, elsewhere):
        ended(run)
    asking.wait()
    merged.steer("merge")
    waiting.steer("finish")
    assert product.json("show", "last", cwd=project)["id"] == asking.id
    assert completions(product, project, "teamrun log ''") == ["last", asking.id, broken.id, waiting.id, merged.id]

    found = product.json("digest", "--keep")
    told = {name: {run["id"]: run["note"] for run in found[name]["runs"]} for name in ("landed", "failed", "needsYou")}
    assert told["landed"] == {merged.id: "Merged into main."}
    assert told["failed"] == {broken.id: "`! ls broken` fails on its final files."}
    assert found["failed"]["runs"][0]["detail"] == "broken"
    assert (told["needsYou"].keys(), found["closed"]) == ({asking.id, waiting.id, elsewhere.id}, 2)
    assert "2 runs closed: tokens unknown, cost unknown" in product.cli("digest").stdout
    assert [product.json("digest", *more)["landed"]["count"] for more in ([], ["--days", "1"])] == [0, 1]
    waiting.steer("merge")
    late = product.json("digest")
    assert ([run["id"] for run in late["landed"]["runs"]], late["closed"]) == ([waiting.id], 0), "its cost was told"

    with tools_in(project, product.env) as tools:
        stats = tools("team_get_stats")
        assert tools("team_get_run", run="last")["id"] == asking.id
        assert tools("team_get_digest")["needsYou"]["count"] == 2
    rows = [
        (row["team"], row["runs"], row["firstTime"], row["cycles"], row["mean"]["costUsd"]) for row in stats["teams"]
    ]
    assert rows == [("Once", 2, 0.5, 1, None), ("Twice", 1, 0, 2, None)]
    broken.steer("loop-back", step="dev", text="Not again")
    broken.steer("cancel")
    product.cli("restart")
    shown = product.cli("stats", "--all", "--team", "once", cwd=project).stdout
    assert re.search(r"^Once +3 +33% .* unknown +unknown$", shown, re.MULTILINE), shown
    assert max(map(len, shown.splitlines())) <= 80
