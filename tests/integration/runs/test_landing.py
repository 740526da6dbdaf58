"""Finish, merge and pull requests: where a run's work goes, and that it stays in sight until it is there."""

from pathlib import Path

import pytest

from tests.support.hub import Hub
from tests.support.product import Run, chain, step, until
from tests.support.repositories import commit, git, write
from tests.support.runs import ended, once_there_is, save_team

ADDS = step("dev", {"run": "echo new > feature.txt"})


@pytest.fixture
def hub(tmp_path, project):
    return Hub(tmp_path / "hub", project)


def files(project, branch="main"):
    return git(project, "ls-tree", "--name-only", branch).split()


def in_inbox(product):
    return [run["id"] for run in product.get("/api/inbox")]


def private_branch(project):
    git(project, "switch", "--quiet", "--create", "private")
    commit(project, {"private.txt": "customer data\n"})
    git(project, "switch", "--quiet", "main")


def test_finished_work_is_committed_stays_in_sight_and_is_merged_later(product, project):
    run = product.start(chain(ADDS), project, workspace="worktree")
    worktree = Path(ended(run)["workspace"])
    write(worktree, {"by-hand.txt": "mended\n"})
    offer = f"teamrun merge {run.id}"
    assert offer in run.steer("finish")["message"]
    assert git(project, "log", "--format=", "--name-only", f"main..teamrun/{run.id}").split() == [
        "by-hand.txt",
        "feature.txt",
    ]
    for command in (["inbox"], ["show", run.id], ["report", run.id], ["runs"]):
        assert "teamrun merge" in product.cli(*command, cwd=project).stdout, command

    commit(project, {"later.txt": "weeks later\n"})
    git(project, "switch", "--quiet", "--create", "private")
    assert "into main" in product.cli("merge", run.id).stdout
    assert ("feature.txt" in files(project), "feature.txt" in files(project, "private")) == (True, False)
    assert (in_inbox(product), run.get()["keptWork"], worktree.exists()) == ([], [], False)
    assert "into main already" in product.cli("merge", run.id).stdout


def test_a_merge_into_another_branch_takes_only_the_runs_work(product, project):
    git(project, "branch", "release")
    commit(project, {"unreleased.txt": "not yet\n"})
    for workspace in ("worktree", "auto"):
        run = product.start(chain(step("dev", {"run": f"touch {workspace}.txt"})), project, workspace=workspace)
        ended(run)
        assert "no branch" in run.refusal("merge", into="absent")
        assert product.json("merge", run.id, "--into", "release")["status"] == "finished"
    assert files(project, "release") == ["app.txt", "auto.txt", "worktree.txt"]
    assert (files(project), in_inbox(product)) == (["app.txt", "unreleased.txt"], [])


def test_run_merge_works_in_a_worktree_and_lands(product, project):
    save_team(project, chain(ADDS))
    run = product.json("run", "ours", "Add it", "--merge", cwd=project)
    assert (run["status"], run["landing"]["mergedInto"]) == ("finished", "main")
    assert git(project, "log", "-1", "--format=%s") == "Add it"


def test_tickets_are_in_review_until_their_work_is_merged(product, project):
    def column_of(ticket):
        return product.get(f"/api/tickets/{ticket}")["column"]

    def add(title):
        return product.json("tickets", "add", title, "--team", "ours", "--column", "todo", cwd=project)["id"]

    save_team(project, chain(step("dev", {"run": "touch $TEAMRUN_RUN.txt"})))
    tickets = [add("By teamrun"), add("By git")]
    first, second = (item["run"] for item in product.json("tickets", "run", "--finish", cwd=project)["items"])
    assert [column_of(ticket) for ticket in tickets] == ["review", "review"]
    product.cli("merge", first)
    git(project, "merge", "--quiet", "--no-edit", product.get(f"/api/runs/{second}")["branch"])
    assert in_inbox(product) == []
    tickets.append(add("At once"))
    product.cli("tickets", "run", "--merge", cwd=project)
    assert [column_of(ticket) for ticket in tickets] == ["done"] * 3
    assert len(files(project)) == 4


def test_a_failed_run_is_not_landed_by_a_batch_or_by_auto_commit_and_its_ticket_is_not_done(product, project, hub):
    product.configure({"autoCommit": True})
    fails = step("dev", {"run": "touch feature.txt", "report": {"failed": True}}, onFailure="continue")
    save_team(project, chain(fails))
    ticket = product.json("tickets", "add", "Fails", "--team", "ours", "--column", "todo", cwd=project)["id"]
    run = Run(product, product.json("tickets", "run", "--merge", cwd=project, code=1)["items"][0]["run"])
    assert run.get()["status"] == "awaiting-finalization"
    assert "--anyway" in run.steer("finish")["message"]
    assert ("feature.txt" in files(project), product.get(f"/api/tickets/{ticket}")["column"]) == (False, "review")
    run.steer("pr", anyway=True, env=product.env | hub.env)
    assert hub.pull.title == "[failed] Fails"


def test_a_cancelled_runs_work_lands_only_anyway(product, project, hub):
    run = product.start(chain(ADDS), project, workspace="worktree")
    ended(run)
    assert f"teamrun merge {run.id} --anyway" in run.steer("cancel")["message"]
    assert all("--anyway" in run.refusal(action, env=product.env | hub.env) for action in ("merge", "pr"))
    product.cli("merge", run.id, "--anyway")
    assert "feature.txt" in files(project)


def test_a_run_with_a_pull_request_is_not_merged_too(product, project, hub):
    product.configure({"autoCommit": True})
    for workspace in ("worktree", "auto"):
        run = product.start(chain(ADDS, onEnd="pr"), project, env=hub.env, workspace=workspace)
        ended(run)
        assert "pull request" in run.steer("finish")["message"]
        assert "pull request" in run.refusal("merge")
        assert (hub.files(run), files(project), in_inbox(product)) == (["feature.txt"], ["app.txt"], [])


def test_after_a_branch_switch_nothing_is_pushed_or_committed(product, project, hub):
    product.configure({"autoCommit": True})
    private_branch(project)
    run = product.start(chain(ADDS), project)
    ended(run)
    git(project, "switch", "--quiet", "private")
    assert "git switch main" in run.refusal("pr", env=product.env | hub.env)
    assert "git switch main" in run.refusal("finish")
    assert git(hub.remote, "branch", "--format=%(refname:short)") == "main"

    git(project, "switch", "--quiet", "main")
    commit(project, {"mine.txt": "committed since\n"})
    run.steer("pr", env=product.env | hub.env)
    assert hub.files(run) == ["feature.txt"]


def test_a_switch_during_a_step_stalls_its_pull_request(product, project, hub, tmp_path):
    private_branch(project)
    waits = step("dev", {"run": f"echo new > feature.txt; {once_there_is(tmp_path / 'go')}"})
    run = product.start(chain(waits, onEnd="pr"), project, env=hub.env)
    until((project / "feature.txt").exists)
    git(project, "switch", "--quiet", "private")
    (tmp_path / "go").touch()
    assert "git switch main" in run.wait()["stalled"]["detail"]
    git(project, "switch", "--quiet", "main")
    run.steer("resume")
    ended(run)
    assert hub.files(run) == ["feature.txt"]
