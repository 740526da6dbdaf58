"""Checks and set-up commands run confined."""

from pathlib import Path

from tests.support.product import Product, chain, new_project, step


def test_a_check_is_confined(tmp_path):
    project = new_project(tmp_path / "project")
    command = "touch inside && ! touch $HOME/outside && git add -A && git commit --allow-empty -m Inside"
    with Product(tmp_path / "user", sandbox=True) as product:
        for workspace in ("worktree", "share"):
            run = product.start(chain(step("a", {}, check={"command": command})), project, workspace=workspace)
            logs = product.home.check_logs(run.id)
            assert run.wait()["outcome"] == "passed", [run.story(), *map(Path.read_text, logs.iterdir())]
