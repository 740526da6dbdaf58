"""What is shown as green has passed, and what a person says is heard."""

import json

import pytest

from tests.support.product import Run, chain, step, team, until
from tests.support.repositories import git
from tests.support.runs import ANSWER, briefed, ended, project_settings, save_team

WRITES = {"run": "echo two >> app.txt"}


def test_a_red_check_is_sent_back_and_never_merged(product, project):
    project_settings(project, 'autoCommit = true\ncheck = "echo the parser is broken; ! grep -q two app.txt"')
    save_team(project, chain(step("dev", WRITES, check=True), step("qa"), maxCycles=2))
    head = git(project, "rev-parse", "HEAD")
    run = Run(product, product.json("run", "ours", "task", "--worktree", "--finish", cwd=project, code=3)["id"])
    assert (run.get()["path"], run.get()["stalled"]["reason"]) == (["dev", "dev"], "max-cycles")
    assert "the parser is broken" in run.briefs("dev")[1]
    assert "red already" not in run.story()
    assert "--anyway" in product.cli("finish", run.id, "--merge", code=1).stderr
    product.cli("finish", run.id)
    assert "Failed: It was finished short of an end" in product.cli("wait", run.id, code=1).stdout
    for command in ("merge", "pr"):
        assert "--anyway" in product.cli(command, run.id, cwd=project, code=1).stderr
    assert git(project, "rev-parse", "HEAD") == head
    product.cli("merge", run.id, "--anyway", cwd=project)
    assert (project / "app.txt").read_text() == "one\ntwo\ntwo\n"


def test_a_check_that_was_red_before_the_run_is_named_so(product, project):
    run = product.start(chain(step("dev", WRITES, check="test -e missing"), maxCycles=2), project)
    run.wait()
    assert "also fails on the files as they were before the run" in run.briefs("dev")[1]
    assert "red already" in run.timeline("alert")[0]["text"]
    assert git(project, "worktree", "list").count("\n") <= 1


@pytest.mark.parametrize(
    ("options", "outcome", "code"),
    [
        ([], "unchecked", 0),
        (["--check", "grep two app.txt"], "passed", 0),
        (["--check", "grep six app.txt"], "failed", 1),
    ],
)
def test_every_surface_shows_the_outcome(product, project, options, outcome, code):
    save_team(project, chain(step("dev", WRITES)))
    run = product.json("run", "ours", "task", *options, cwd=project, code=code)
    assert run["outcome"] == outcome
    for command in (["show", run["id"]], ["runs"], ["inbox"], ["report", run["id"]], ["log", run["id"]]):
        assert outcome in product.cli(*command, cwd=project).stdout.lower(), command
    notices = until(lambda: [each for each in product.get("/api/notifications") if each["run"] == run["id"]])
    assert outcome in notices[0]["body"].lower()


def test_a_template_needs_a_task_and_says_how_to_set_a_check(product, project):
    start = ("run", "build-then-verify", "--provider", "scripted")
    assert "needs a task" in product.cli(*start, " ", cwd=project, code=2).stderr
    assert "teamrun init" in product.cli(*start, "task", cwd=project).stderr
    assert product.json(*start, "task", "--check", "true", cwd=project)["outcome"] == "passed"


def test_an_answer_returns_to_the_step_that_asked_and_reaches_every_later_one(product, project):
    spec = step("spec", {"flags": {"needsInput": True}})
    run = product.start(chain(spec, step("dev"), ANSWER, step("docs"), step("qa"), mode="team"), project)
    run.wait()
    assert "went back to spec" in product.cli("answer", run.id, "Use tabs.").stdout
    run.until(lambda now: now["question"] and now["question"]["step"] == "ask")
    product.cli("answer", run.id, "Also support X.")
    ended(run)
    assert "Use tabs." in run.briefs("dev")[0]
    assert all(words in run.briefs("qa")[0] for words in ("Use tabs.", "Also support X."))
    product.cli("loop-back", run.id, "docs", "The example is wrong.")
    assert "The example is wrong." in briefed(run, "qa", 2)
    fork = Run(product, run.steer("fork", step="qa")["id"])
    assert "Also support X." in briefed(fork, "qa")


def test_the_log_and_the_report_hold_details_and_every_risk_that_is_not_settled(product, project):
    dev = step("dev", {"report": {"risks": ["Untested on Sundays", "The cache may be stale"]}}, WRITES)
    faults = {"flags": {"ok": False}, "report": {"details": "1. It crashes on ``` in a name."}}
    qa = step("qa", faults, {"flags": {"ok": True}, "report": {"settledRisks": ["the cache may be stale."]}})
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
    run = product.start(team([dev, qa], edges), project)
    ended(run)
    for command in ("log", "report"):
        assert all(words in product.cli(command, run.id).stdout for words in ("It crashes on", "Untested on Sundays"))
    assert json.dumps(run.get("report")["risks"]) == '["dev: Untested on Sundays"]'
