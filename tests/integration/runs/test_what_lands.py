"""What lands as passed is what the check measured."""

from pathlib import Path

import pytest

from tests.support.hub import Hub
from tests.support.product import chain, step
from tests.support.repositories import commit, git, write
from tests.support.runs import ended, project_settings

CHECK = "! grep -q broken feature.txt"
ADDS = {"run": "echo new > feature.txt"}
NEEDS_IGNORED = {"run": "mkdir lib; touch lib/code; echo lib/code >> needs"}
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


def test_a_commit_in_the_checkout_that_a_hook_rewrites_is_unchecked(product, project):
    rewriting_hook(project, "formatted")
    run = passed(product, project, workspace="auto")
    run.steer("finish")
    merged = run.steer("merge")
    assert (merged["outcome"], "hook changed feature.txt" in merged["outcomeReason"]) == ("unchecked", True)


def needing(product, project, *outcomes, workspace="worktree"):
    """A run whose check needs each file that `needs` lists."""
    commit(project, {".gitignore": "lib/\nnode_modules/\nreport\n", "needs": "app.txt\n"})
    run = product.start(chain(step("dev", *outcomes, check="cat $(cat needs) > report")), project, workspace=workspace)
    assert ended(run)["outcome"] == "passed"
    return run


def test_work_that_needs_an_ignored_file_goes_back_and_lands_with_it(product, project):
    run = needing(product, project, NEEDS_IGNORED, {"run": "sed -i /lib/d .gitignore"})
    assert "ignored files, which do not land: lib/code" in run.refusal("merge")
    assert run.until(lambda seen: seen["status"] == "finished")["outcome"] == "passed"
    assert git(project, "ls-files", "lib") == "lib/code"


def test_work_that_needs_an_ignored_file_is_not_offered_or_kept_as_passed(product, project, tmp_path):
    run = needing(product, project, NEEDS_IGNORED)
    env = product.env | (hub := Hub(tmp_path / "hub", project)).env
    assert "does not hold: lib/code" in run.refusal("pr", env=env)
    assert run.steer("finish")["outcome"] == "unchecked"
    run.steer("pr", env=env)
    assert hub.pull.title.startswith("[unchecked] ")


def test_dependencies_and_what_the_check_writes_cost_no_second_check(product, project):
    run = needing(product, project, {"run": "mkdir node_modules; touch node_modules/it feature.txt"})
    assert (run.steer("merge")["outcome"], len(run.timeline("check-passed"))) == ("passed", 1)


def test_work_that_needs_a_persons_uncommitted_file_lands_only_after_it(product, project, tmp_path):
    write(project, {"mine": "mine\n", "scratch": ""})
    run = needing(product, project, {"run": "echo mine >> needs"}, workspace="auto")
    env = product.env | (hub := Hub(tmp_path / "hub", project)).env
    assert "does not hold: mine, scratch" in run.refusal("merge")
    run.steer("finish")
    assert "does not hold: mine, scratch" in run.refusal("pr", env=env)
    run.steer("pr", env=env, anyway=True)
    assert (hub.pull.title.startswith("[unchecked] "), "scratch" in hub.pull.body) == (True, False)
    commit(project, {"mine": "mine\n"})
    assert run.steer("merge", despitePr=True)["outcome"] == "passed"
    assert git(project, "status", "--short", "needs", "scratch") == "?? scratch"


def test_a_commit_that_no_fresh_checkout_can_judge_is_unchecked(product, project):
    write(project, {"mine": "mine\n"})
    run = product.start(chain(step("dev", ADDS, check="test -e mine")), project)
    ended(run)
    assert "also without the run's work" in run.steer("merge")["outcomeReason"]
    assert (run.get()["outcome"], git(project, "ls-files", "feature.txt")) == ("unchecked", "feature.txt")


def test_a_command_step_is_not_repeated_to_prove_its_pass(product, project, tmp_path):
    commit(project, {".gitignore": "lib/\n"})
    deploy = {"id": "deploy", "kind": "command", "run": f"echo once >> {tmp_path}/deployed"}
    run = product.start(chain(step("dev", NEEDS_IGNORED), deploy), project, workspace="worktree")
    ended(run)
    assert (run.steer("merge")["outcome"], (tmp_path / "deployed").read_text()) == ("unchecked", "once\n")


def test_a_lock_file_that_set_up_and_a_step_have_written_lands_whole(product, project):
    project_settings(project, 'setup = "test -e lock || echo old > lock"')
    run = passed(product, project, {"run": "echo new > lock; touch feature.txt"})
    assert (run.steer("merge")["outcome"], git(project, "show", "main:lock")) == ("passed", "new")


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
