"""`run --ci`, however it ends: results are left, and no process is."""

import json
import signal

import pytest

from tests.support import repositories
from tests.support.ci import Runner
from tests.support.product import chain, step, until
from tests.support.runs import save_team

ODD_FILES = r"printf '\0\1\2' > data.bin; printf 'caf\351\r\n' > latin.txt; echo '```' >> app.txt"


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def test_beside_a_running_teamrun_it_sets_up_a_worktree_and_leaves_a_patch_that_applies(product, runner):
    host = product.get("/api/status")["pids"]["host"]
    runner.env |= {"TEAMRUN_HOME": str(product.home.root), "TEAMRUN_PORT": str(product.http.base_url.port)}
    runner.env["GITHUB_ACTIONS"] = "true"
    repositories.write(product.home.teams, {"mine.json": json.dumps(chain(step("dev", {"run": ODD_FILES})))})
    settings = 'setup = "touch ready"\ncheck = "test -e ready"\n'
    repositories.write(runner.project, {".teamrun/settings.toml": settings})
    lines = runner.run("mine").stdout.splitlines()
    (product.home.teams / "mine.json").unlink()

    assert (product.pid("host"), product.get("/api/runs")) == (host, [])
    assert lines[-1] == f"::{lines[0].removeprefix('::stop-commands::')}::"
    assert json.loads(runner.result("run.json"))["outcome"] == "passed"
    assert runner.result("report.md").strip() in (summary := runner.summary.read_text())
    assert ("``````diff\n" in summary, "It is not merged." in summary) == (True, True)
    assert "teamrun merge" not in summary + runner.result("run.json")
    assert repositories.git(runner.project, "status", "--porcelain") == "?? .teamrun/"
    repositories.git(runner.project, "apply", "teamrun-results/changes.patch")
    assert (runner.project / "data.bin").read_bytes() == b"\0\1\2"
    assert (runner.project / "latin.txt").read_bytes() == b"caf\xe9\r\n"


def test_a_failed_run_leaves_its_checks_log_and_no_patch_that_holds_a_secret(runner):
    runner.env["DEPLOY_TOKEN"] = secret = "made_up_token_0123456789"
    save_team(runner.project, chain(step("dev", {"run": "echo $DEPLOY_TOKEN > leak.txt"}), maxCycles=1))
    repositories.write(runner.project, {f"teamrun-results/{name}": "old" for name in ("changes.patch", "check-a.log")})
    arguments = ["ours", f"use {secret}", "--no-sandbox", "--check", "echo it broke; false", "--json"]
    run = json.loads(printed := runner.run(*arguments, code=1).stdout)

    assert (run["outcome"], "adds a secret to leak.txt" in run["remarks"][-1]) == ("failed", True)
    left = {path.name: path.read_text() for path in (runner.project / "teamrun-results").iterdir()}
    assert left.keys().isdisjoint({"changes.patch", "check-a.log"})
    assert any("it broke" in text for name, text in left.items() if name.startswith("check-"))
    assert secret not in "".join([*left.values(), printed, runner.summary.read_text()]).replace("\\", "")


def test_a_run_that_needs_a_person_says_what_for(runner):
    asking = {"id": "ship", "kind": "wait", "question": "Ship it?"}
    save_team(runner.project, chain(step("dev", {"run": "echo two > app.txt"}), asking))
    runner.run("ours", "--no-sandbox", code=3)
    assert "Step ship asks: Ship it?" in runner.summary.read_text()
    assert "+two" in runner.result("changes.patch")


@pytest.mark.parametrize("blow", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_that_is_ended_in_mid_step(runner, blow):
    save_team(runner.project, chain(step("dev", {"run": "setsid sleep 600 & echo half > half.txt; sleep 600"})))
    job = runner.start("ours", "--no-sandbox")
    until((runner.project / "half.txt").exists)
    job.send_signal(blow)
    if blow is signal.SIGKILL:
        until(lambda: not runner.leftovers())
        runner.end(job, -blow)
    else:
        runner.end(job, 1)
        assert "+half" in runner.result("changes.patch")
        assert "interrupted" in runner.summary.read_text()


def test_a_bad_start_is_told_in_the_summary(runner):
    runner.run("no-such-team", code=2)
    assert "no-such-team" in runner.summary.read_text()
    assert "contradict" in runner.run("audit", "--detach", code=2).stderr
