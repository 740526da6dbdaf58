"""The real Claude Code and Codex in worktrees, which lie outside the folder that the user has trusted."""

import subprocess
from pathlib import Path

import pytest

from tests.support import package_managers
from tests.support.playbook import complete, shell
from tests.support.product import chain
from tests.support.repositories import commit, git
from tests.support.runs import ended


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_an_agent_meets_no_dialog_and_commits_through_the_checkouts_hooks_and_filters(
    product, project, play, tmp_path, provider
):
    subprocess.run(["git-crypt", "init"], cwd=project, check=True)
    hook = "! git diff --cached --name-only | grep forbidden\n"
    commit(project, {".husky/pre-commit": hook, ".gitattributes": "*.conf filter=git-crypt\n"})
    subprocess.run(["husky"], cwd=project, env=package_managers.environment(tmp_path / "tools"), check=True)
    committing = "echo teal > {0} && git add {0} && git commit -m 'Add {0}' -- {0}"
    moves = {
        "dev": [shell(committing.format("private.conf")), shell(committing.format("forbidden")), complete()],
        "qa": [shell("cat private.conf && python3 -c 'print(6 * 7)'"), complete()],
    }
    playbook = play(lambda step, _: moves[step])
    steps = {"id": "dev", "provider": provider}, {"id": "qa", "provider": provider, "ownWorktree": True}
    run = product.start(chain(*steps, mode="team"), project, workspace="worktree")

    workspace = Path(ended(run)["workspace"])
    assert not workspace.is_relative_to(project)
    assert not run.timeline("stalled"), run.story()
    assert git(workspace, "log", "-1", "--format=%s") == "Add private.conf", playbook.result("dev", 1, 0)
    assert git(workspace, "cat-file", "blob", "HEAD:private.conf").startswith("\0GITCRYPT")
    assert "pre-commit script failed" in playbook.result("dev", 1, 1)
    assert r"teal\n42" in playbook.result("qa", 1, 0).replace(r"\\", "\\")
