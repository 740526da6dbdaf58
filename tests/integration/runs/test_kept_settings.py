"""A run keeps the settings that it started with, until a person applies an edit."""

from tests.support.product import chain, step
from tests.support.repositories import git
from tests.support.runs import ANSWER, ended, project_settings, stall


def test_edited_settings_reach_an_open_run_only_with_apply_edit(product, project):
    project_settings(project, 'setup = "exit 7"')
    before = git(project, "rev-parse", "HEAD")
    run = product.start(chain(step("dev", {"run": "echo two >> app.txt"}), ANSWER), project, workspace="worktree")
    assert "exit 7" in stall(run)["detail"]

    project_settings(project, 'setup = "true"')
    run.steer("resume")
    assert "exit 7" in stall(run)["detail"]
    assert "changed settings: setup." in run.steer("apply-edit")["message"]
    run.steer("resume")
    assert run.wait()["question"]

    project_settings(project, 'autoCommit = true\ncheck = "false"\nhalf an edit')
    run.steer("answer", text="yes")
    assert ended(run)["outcome"] == "unchecked"
    project_settings(project, "autoCommit = true")
    assert run.steer("finish")["landing"]["mergedInto"] is None
    assert git(project, "rev-parse", "HEAD") == before
