"""What a worktree gets from the checkout, and what is left of it afterwards."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import package_managers
from tests.support.product import chain, step
from tests.support.repositories import commit, git, worktree_named, write
from tests.support.runs import changed, ended, project_settings, stall

MEGABYTE = 1_000_000


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def test_huskys_hook_refuses_a_worktrees_commit_even_after_a_step_has_cleaned_it_away(product, project, tmp_path):
    commit(project, {".husky/pre-commit": "! git diff --cached | grep DO_NOT_COMMIT\n"})
    subprocess.run(["husky"], cwd=project, env=package_managers.environment(tmp_path / "tools"), check=True)
    project_settings(project, "autoCommit = true")
    definition = chain(step("dev", {"run": "git clean -xdf; echo DO_NOT_COMMIT >> app.txt"}))
    run = product.start(definition, project, workspace="worktree")

    ended(run)
    assert "husky - pre-commit script failed" in run.refusal("finish")
    assert git(project, "log", "--all", "-S", "DO_NOT_COMMIT", "--", "app.txt") == ""


def test_a_hook_that_cannot_be_brought_along_stalls_until_it_is_mended(product, project):
    write(project, {".git/hooks/pre-commit": "#!/bin/sh\n"})
    git(project, "config", "core.hooksPath", ".git/hooks")
    run = product.start(chain(step("dev")), project, workspace="worktree")

    assert f"Write it there as {project}/.git/hooks" in stall(run)["detail"]
    git(project, "config", "core.hooksPath", f"{project}/.git/hooks")
    run.steer("resume")
    ended(run)


def test_an_unlocked_git_crypt_repository_is_worked_on_and_merged_encrypted(product, project):
    subprocess.run(["git-crypt", "init"], cwd=project, check=True)
    commit(project, {".gitattributes": "*.conf filter=git-crypt\n"})
    commit(project, {"private.conf": "teal\n"})
    project_settings(project, "autoCommit = true")
    qa = step("qa", ownWorktree=True, check="grep teal private.conf && grep mauve private.conf")
    run = product.start(chain(step("dev", {"run": "echo mauve >> private.conf"}), qa), project, workspace="worktree")

    ended(run)
    assert run.timeline("check-passed")
    run.steer("finish")
    assert (project / "private.conf").read_text() == "teal\nmauve\n"
    assert git(project, "cat-file", "blob", "main:private.conf").startswith("\0GITCRYPT")


@pytest.mark.parametrize("how", ["cancel", "finish"])
def test_a_run_whose_only_output_is_ignored_does_not_lose_it(product, project, how):
    commit(project, {".gitignore": "out/\n"})
    definition = chain(step("dev", {"run": "mkdir out; echo overnight > out/report.csv"}))
    run = product.start(definition, project, workspace="worktree")

    ended(run)
    said = run.steer(how)["message"]
    assert "out/report.csv" in said
    assert git(project, "cat-file", "blob", re.search(r"(refs/\S+):PATH", said)[1] + ":out/report.csv") == "overnight"


def test_a_large_file_that_each_step_appends_to_is_named_and_neither_stored_nor_rewound(product, project):
    write(project, {"data.db": (data := os.urandom(11 * MEGABYTE))})
    steps = (step(name, {"run": f"printf {name} >> data.db"}) for name in "abc")
    run = product.start(chain(*steps), project)

    ended(run)
    assert changed(run) == ["M data.db"]
    assert re.search(r"no copy.*data\.db", run.story())
    run.steer("pause")
    assert "data.db" in run.steer("rewind", step="a")["message"]
    assert (project / "data.db").read_bytes() == data + b"abc"
    assert size_of(project / ".git") < MEGABYTE


def test_a_large_file_that_a_step_made_reaches_the_next_checkout_and_the_commit(product, project):
    project_settings(project, "autoCommit = true")
    dev = step("dev", {"run": f"head -c {11 * MEGABYTE} /dev/zero > model.bin"})
    qa = step("qa", ownWorktree=True, check=f"test $(wc -c < model.bin) -eq {11 * MEGABYTE}")
    run = product.start(chain(dev, qa), project, workspace="worktree")

    ended(run)
    assert run.timeline("check-passed")
    run.steer("finish")
    assert int(git(project, "cat-file", "-s", "main:model.bin")) == 11 * MEGABYTE
    assert len(git(project, "worktree", "list").splitlines()) == 1


def test_worktrees_go_to_the_users_folder_and_an_open_runs_stay_when_it_changes(product, project, tmp_path):
    product.configure({"worktreeFolder": f"{tmp_path}/first"})
    definition = chain(step("own", ownWorktree=True), step("kept", worktree="auto"), mode="team")
    run = product.start(definition, project, workspace="worktree")
    workspace = Path(ended(run)["workspace"])
    assert workspace.is_relative_to(tmp_path / "first")
    assert len(list(workspace.parent.glob("*/app.txt"))) == 3

    run.steer("close-consoles")
    product.configure({"worktreeFolder": f"{tmp_path}/second"})
    run.steer("open-console", agent="own")
    run.until(lambda now: now["agents"][0]["console"] == "idle")
    assert len(list(workspace.parent.glob("*/app.txt"))) == 3

    run.steer("close-consoles")
    run.steer("loop-back", step="own")
    assert ended(run)["path"] == ["own", "kept"] * 2
    assert worktree_named(project, f"{run.id}.own").is_relative_to(tmp_path / "second")
