"""Reports, pull requests and rehearsals, with scripted agents."""

import asyncio
import json

import pytest

from teamrun.service.teams.unwatched_rehearsals import UnwatchedRehearsals
from teamrun.store.history.runs import RunDetail
from tests.support.hub import URL, Hub
from tests.support.product import Run, chain, step, team, until
from tests.support.repositories import git

WRITES = {"run": "echo new > feature.txt", "report": {"risks": ["Ask @owner about <b>this</b>"]}}


@pytest.fixture
def hub(tmp_path, project):
    return Hub(tmp_path / "hub", project)


@pytest.mark.parametrize("workspace", ["auto", "worktree"])
def test_on_end_pr_pushes_only_the_runs_files_to_its_own_branch(product, project, hub, workspace):
    (project / "mine.txt").write_text("mine\n")
    (project / "app.txt").write_text("staged\n")
    git(project, "add", "app.txt")
    head = git(project, "rev-parse", "HEAD")
    definition = chain(step("dev", WRITES, check="true"), onEnd="pr")
    run = product.start(definition, project, "-x Add it", env=hub.env, workspace=workspace)
    ended = run.wait()

    assert (ended["status"], ended["pullRequest"]["url"]) == ("awaiting-finalization", URL), run.story()
    assert hub.files(run) == ["feature.txt"]
    assert git(project, "rev-parse", "HEAD") == git(hub.remote, "rev-parse", "main") == head
    assert git(project, "diff", "--cached", "--name-only") == "app.txt"
    pull, body = hub.pull, hub.pull.body
    assert (pull.is_draft, pull.branch, pull.base, pull.title) == (True, f"teamrun/{run.id}", "main", "-x Add it")
    assert r"dev: Ask @&#8203;owner about \<b\>this\</b\>" in body
    assert "Check (true) passed" in body


def test_a_pull_request_can_be_repeated_and_added_to_even_after_the_run(product, project, hub):
    outcomes = [{"run": "echo new >> feature.txt"}, {"run": "echo more > more.txt"}]
    hub.breaks_on = "createPullRequest"
    run = product.start(chain(step("dev", *outcomes), onEnd="pr"), project, env=hub.env)
    assert "HTTP 502" in run.wait()["stalled"]["detail"]
    first = git(hub.remote, "rev-parse", f"teamrun/{run.id}")
    run.steer("resume")
    assert run.wait()["pullRequest"]["commit"] == first

    hub.pull.title, hub.pull.body = "My own words", f"Before.\n{hub.pull.body}\nAfter."
    run.steer("loop-back", step="dev")
    second = run.wait()["pullRequest"]["commit"]
    assert (hub.pull.title, f"## Checks at {second[:7]}" in hub.pull.body) == ("[unchecked] My own words", True)
    run.steer("finish")
    (project / "later.txt").write_text("not the run's\n")
    assert URL in product.cli("pr", run.id, env=hub.env).stdout
    assert hub.files(run) == ["feature.txt", "more.txt"]
    assert git(hub.remote, "rev-parse", f"teamrun/{run.id}^") == first

    heir = Run(product, run.steer("follow-up", text="Go on.", env=product.env | hub.env)["id"])
    assert heir.wait()["pullRequest"]["url"] == URL, heir.story()
    assert git(hub.remote, "show", f"teamrun/{run.id}:feature.txt") == "new\nnew"
    assert len(hub.pulls) == 1


def test_a_commit_hook_can_refuse_and_a_run_without_changes_pushes_nothing(product, project, hub):
    idle = product.start(chain(step("dev")), project)
    idle.wait()
    assert "no pull request" in idle.steer("pr", env=product.env | hub.env)["message"]
    hook = project / ".git" / "hooks" / "pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text('#!/bin/sh\necho "a secret in $(git diff --cached --name-only)"; exit 1\n')
    hook.chmod(0o755)
    run = product.start(chain(step("dev", WRITES)), project)
    run.wait()
    assert "a secret in feature.txt" in run.refusal("pr", env=product.env | hub.env)
    assert git(hub.remote, "branch", "--format=%(refname:short)") == "main"


def test_what_cannot_work_is_refused_before_the_run_starts(product, project, hub, tmp_path):
    def refusal(path, **settings):
        file = tmp_path / "team.json"
        file.write_text(json.dumps(chain(step("dev", provider=settings.pop("provider", "scripted")), **settings)))
        body = {"team": str(file), "folder": str(project), "env": product.env | {"PATH": path}}
        return product.http.post("/api/runs", json=body).json()["error"]

    git(project, "remote", "remove", "origin")
    assert "gh auth login" in refusal(str(tmp_path), onEnd="pr")
    assert "git remote add" in refusal(hub.env["PATH"], onEnd="pr")
    assert "Budget tokens instead" in refusal(hub.env["PATH"], provider="codex", budget={"costUsd": 5})
    assert product.get("/api/runs") == []


def test_a_report_tells_each_step_and_calls_unknown_usage_unknown(product, project):
    run = product.start(
        chain(step("dev", WRITES, check={"command": "false", "advisory": True}), {"id": "ship", "kind": "wait"}),
        project,
    )
    run.wait()
    run.steer("answer", text="Ship it anyway")
    run.wait()
    report = run.get("report")
    assert (report["usage"]["tokens"], report["usage"]["costUsd"]) == (None, None)
    assert report["risks"] == ["dev: Ask @owner about <b>this</b>", "The last check of dev failed."]
    text = product.cli("report", run.id).stdout
    assert all(part in text for part in ("| dev | unknown | unknown |", "A feature.txt", "Answered: Ship it anyway"))


def test_a_time_budget_blocks_on_a_timer_and_a_spec_in_details_is_progress(product, project):
    drafts = [
        {"report": {"details": f"Draft {n}"}, "flags": {"done": n == 4}, "seconds": 2 * (n == 1)} for n in range(1, 5)
    ]
    edges = [("start", "spec"), ("spec", "spec", {"done": False}), ("spec", "end", {"done": True})]
    run = product.start(team([step("spec", *drafts)], edges, maxCycles=5, budget={"time": 1}), project)
    assert run.wait()["stalled"]["reason"] == "budget"
    run.steer("budget", time="1h")
    assert run.wait()["path"] == ["spec"] * 4, run.story()


def test_a_rehearsal_notifies_nobody_and_no_other_run_is_taken_for_one(product, project):
    asking = chain({"id": "ship", "kind": "wait"})
    rehearsal = Run(
        product, product.http.post("/api/rehearsals", json={"team": asking, "env": product.env}).json()["id"]
    )
    rehearsal.wait()
    real = product.start(asking, project)

    def notified():
        return {notice["run"] for notice in product.get("/api/notifications")} & {real.id, rehearsal.id}

    assert until(notified) == {real.id}
    assert "no rehearsal" in product.http.post(f"/api/rehearsals/{real.id}").json()["error"]


def test_a_rehearsal_that_nobody_follows_is_dismissed_at_the_second_look(product, project):
    class OverTheApi:
        def details(self, runs):
            return {run: RunDetail.model_validate(Run(product, run).get()) for run in runs}

        async def dismiss(self, run, request):
            Run(product, run).steer("dismiss", id=request)

    asking = chain({"id": "ship", "kind": "wait"})
    begun = product.http.post("/api/rehearsals", json={"team": asking, "env": product.env})
    rehearsal, real = Run(product, begun.json()["id"]), product.start(asking, project)
    assert rehearsal.wait()["question"]
    assert real.wait()["question"]

    unwatched = UnwatchedRehearsals(product.home, OverTheApi(), OverTheApi())
    for status in ("waiting", "cancelled"):
        asyncio.run(unwatched.sweep())
        assert (rehearsal.get()["status"], real.get()["status"]) == (status, "waiting")


def test_a_rehearsal_follows_the_given_outcomes_and_touches_nothing(product, project, tmp_path):
    dev = {"id": "dev", "provider": "codex", "check": "touch checked.txt"}
    qa = {"id": "qa", "script": [{"run": "rm app.txt", "flags": {"ok": False}}, {"flags": {"ok": True}}]}
    edges = [("start", "dev"), ("dev", "dev", {"checkPassed": False}), ("dev", "qa", {"checkPassed": True})]
    edges += [("qa", "dev", {"ok": False}), ("qa", "ship", {"ok": True}), ("ship", "end")]
    file = tmp_path / "team.json"
    file.write_text(json.dumps(team([dev, qa, {"id": "ship", "kind": "wait"}], edges, onEnd="pr")))
    outcomes = ["--outcome", "dev:checkPassed=false", "--outcome", "dev:checkPassed=true"]

    assert product.json("teams", "rehearse", file, *outcomes, cwd=project)["path"] == [
        "dev",
        "dev",
        "qa",
        "dev",
        "qa",
        "ship",
    ]
    assert git(project, "status", "--porcelain", "--ignored") + git(project, "for-each-ref", "refs/teamrun") == ""
    assert product.get("/api/runs") == []
    assert "tests oops" in product.cli("teams", "rehearse", file, "--outcome", "qa:oops=1", cwd=project, code=2).stderr
    assert product.json("teams", "check", file, cwd=project)["worstCaseSteps"] == 6


@pytest.mark.parametrize(
    ("ways", "outcomes", "code"),
    [
        ([("ask", "dev", {"again": True}), ("ask", "end")], [], 0),
        ([("ask", "dev"), ("ask", "end", {"again": False})], [], 0),
        ([("ask", "end", {"again": False})], ["--outcome", "dev:again=true"], 3),
    ],
)
def test_a_rehearsal_answers_a_question_that_routes(product, project, tmp_path, ways, outcomes, code):
    file = tmp_path / "team.json"
    nodes = [step("dev", {"flags": {}}), {"id": "ask", "kind": "wait"}]
    file.write_text(json.dumps(team(nodes, [("start", "dev"), ("dev", "ask"), *ways])))

    assert product.json("teams", "rehearse", file, *outcomes, cwd=project, code=code)["path"] == ["dev", "ask"]
