"""What lands as passed is what the check measured."""

from pathlib import Path

import pytest

from tests.support.hub import Hub
from tests.support.product import chain, step
from tests.support.repositories import commit, git, write
from tests.support.runs import ended, project_settings

CHECK = "! grep -q broken feature.txt"
ADDS = {"run": "echo new > feature.txt"}
ON_A_BRANCH = {"run": "git switch -qc feature && echo new > feature.txt && git add feature.txt && git commit -qm Add"}


def passed(product, project, outcome=ADDS, workspace="worktree"):
    run = product.start(chain(step("dev", outcome, check=CHECK)), project, workspace=workspace)
    assert ended(run)["outcome"] == "passed"
    return run


def rewriting_hook(project, text):
    hook = project / ".git" / "hooks" / "pre-commit"
    write(hook.parent, {hook.name: f"#!/bin/sh\necho {text} >> feature.txt && git add feature.txt\n"})
    hook.chmod(0o755)


def test_commits_that_a_step_made_on_a_branch_of_its_own_land(product, project):
    run = passed(product, project, ON_A_BRANCH)
    assert "into itself" in run.refusal("merge", into=f"teamrun/{run.id}")
    assert "no branch name" in product.cli("merge", run.id, "--into", "a b", code=2).stderr
    assert run.steer("merge")["outcome"] == "passed"
    assert git(project, "show", "main:feature.txt") == "new"


def test_a_step_that_switches_to_a_persons_branch_does_not_bring_it_along(product, project):
    git(project, "switch", "--quiet", "--create", "private")
    commit(project, {"private.txt": "customer data\n"})
    git(project, "switch", "--quiet", "main")
    run = passed(product, project, {"run": "git switch -q private && echo new > feature.txt"})
    assert f"`git switch teamrun/{run.id}` there" in run.refusal("merge")


def test_the_way_back_from_a_branch_in_the_checkout_takes_its_commits_along(product, project):
    run = passed(product, project, ON_A_BRANCH, workspace="auto")
    assert f"git switch main && git merge {git(project, 'rev-parse', 'feature')[:12]}" in run.refusal("merge")


def test_work_that_is_edited_after_finish_is_no_longer_passed(product, project, tmp_path):
    hub, run = Hub(tmp_path / "hub", project), passed(product, project)
    write(Path(run.steer("finish")["workspace"]), {"feature.txt": "broken\n"})
    assert "the work is red" in run.refusal("merge")
    run.steer("pr", env=product.env | hub.env)
    assert hub.pull.title.startswith("[unchecked] ")
    assert "the work is red" in run.refusal("merge", despitePr=True)
    assert run.steer("merge", anyway=True)["outcome"] == "unchecked"
    assert "into other files than its check had passed on" in run.get("report")["markdown"]


@pytest.mark.parametrize(("text", "outcome"), [("formatted", "passed"), ("broken", "failed")])
def test_what_a_commit_hook_rewrites_is_checked_before_it_is_merged(product, project, text, outcome):
    rewriting_hook(project, text)
    run = passed(product, project)
    product.cli("merge", run.id, code=int(outcome == "failed"))
    assert (run.get()["outcome"], (project / "feature.txt").exists()) == (outcome, outcome == "passed")
    assert "checked again" in run.story()


@pytest.mark.parametrize("finished", [False, True])
def test_a_commit_in_the_checkout_that_differs_from_what_passed_is_unchecked(product, project, finished):
    if finished:
        rewriting_hook(project, "formatted")
    else:
        write(project, {"app.txt": "mine\n"})
    run = passed(product, project, {"run": "echo new > feature.txt; echo needed >> app.txt"}, workspace="auto")
    if finished:
        run.steer("finish")
    merged = run.steer("merge")
    assert merged["outcome"] == "unchecked"
    assert ("hook changed feature.txt" if finished else "leaves out the run's changes to app.txt") in merged[
        "outcomeReason"
    ]


def test_work_that_is_all_in_a_kept_worktree_has_not_passed(product, project):
    project_settings(project, 'check = "true"')
    run = product.start(chain(step("dev", ADDS, worktree="auto")), project)
    assert ended(run)["outcome"] == "unchecked"


def test_a_large_file_of_a_rewound_step_is_not_merged(product, project):
    once = {"run": "test -e large.bin || head -c 10000001 /dev/zero > large.bin; echo new > feature.txt"}
    run = passed(product, project, once)
    run.steer("rewind", step="dev")
    ended(run)
    run.steer("merge")
    assert git(project, "ls-tree", "--name-only", "main").split() == ["app.txt", "feature.txt"]


def test_a_file_in_the_way_is_not_left_to_git_merge_and_the_failed_finish_exits_1(product, project):
    run = passed(product, project)
    write(project, {"feature.txt": "mine\n"})
    refusal = run.refusal("merge")
    assert ("Move that out of the way" in refusal, "git merge" in refusal) == (True, False)
    product.cli("wait", run.id, code=1)


def test_a_check_of_several_lines_fails_with_any_of_them(product, project):
    project_settings(project, 'check = """\nfalse\ntrue\n"""')
    assert ended(product.start(chain(step("dev", ADDS)), project))["outcome"] == "failed"
    project_settings(project, "check = true")
    complaint = product.cli("run", "build-then-verify", "task", cwd=project, code=2).stderr
    assert (complaint.count("settings.toml"), "must be one shell command" in complaint) == (1, True)
