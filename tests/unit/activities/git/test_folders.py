import json
import shutil
from pathlib import Path

import pytest

from teamrun.activities.git import (
    GitError,
    WorkspaceMissingError,
    add_worktree,
    kept_worktree,
    layout,
    own_checkout,
    remove_worktree,
    snapshot,
)
from teamrun.activities.git.routes import require_no_way_back
from teamrun.domain.snapshot import Worktree
from tests.support.repositories import commit, git, initialize, write


def as_made_by_0_2(root, name):
    path = root / ".worktrees" / name
    git(root, "worktree", "add", "--quiet", "-b", f"teamrun/{name}", path)
    record = {"ready": True, "given": None, "start": git(root, "rev-parse", "HEAD"), "target": "main", "inner": {}}
    write(root, {".worktrees/.gitignore": "*\n", f".git/teamrun/sites/{name}.json": json.dumps(record)})
    return Worktree(path=str(path), branch=f"teamrun/{name}", target="main")


def test_every_kind_goes_to_the_chosen_folder_and_stays_when_that_changes(root, tmp_path):
    def paths(folder):
        return [
            Path(add_worktree(root, "run", folder=folder).path),
            own_checkout("run", "qa", snapshot(root), folder=folder).path,
            kept_worktree(root, "api", folder=folder).path,
        ]

    made = paths(f"{tmp_path}/chosen")
    assert {path.parent.parent for path in made} == {tmp_path / "chosen"}
    assert made[0].parent.stat().st_mode & 0o777 == 0o700
    assert paths(None) == paths(f"{root}/inside") == made


def test_a_folder_inside_the_project_is_refused(root, tmp_path):
    (tmp_path / "alias").symlink_to(root)
    with pytest.raises(GitError, match="Set `worktreeFolder`"):
        add_worktree(root, "run", folder=f"{tmp_path}/alias/trees")
    assert not (root / "trees").exists()


def test_a_copy_of_a_project_has_worktrees_of_its_own(root, tmp_path):
    taken = own_checkout("run", "qa", snapshot(root)).path
    copy = shutil.copytree(root, tmp_path / "copy/project", symlinks=True)
    assert own_checkout("run", "qa", snapshot(copy)).path != taken


def test_a_project_whose_git_folder_is_elsewhere_is_known_from_its_worktree(tmp_path):
    root = initialize(tmp_path / "project", f"--separate-git-dir={tmp_path}/apart")
    commit(root, {"app.txt": "one\n"})
    checkout = own_checkout("run", "qa", snapshot(Path(add_worktree(root, "run").path))).path
    assert layout(checkout).repository == root


@pytest.mark.parametrize("is_in_a_repository", [False, True])
def test_a_worktree_that_lost_its_link_is_gone(root, tmp_path, is_in_a_repository):
    if is_in_a_repository:
        initialize(tmp_path / "data")
    path = Path(add_worktree(root, "run").path)
    (path / ".git").unlink()
    with pytest.raises(WorkspaceMissingError):
        snapshot(path)


def test_a_worktree_in_the_project_goes_on_there_until_it_is_removed(root):
    old = as_made_by_0_2(root, "ticket")
    assert add_worktree(root, "ticket") == old
    assert not own_checkout("run", "qa", snapshot(Path(old.path))).path.is_relative_to(root)
    shutil.rmtree(old.path)
    assert add_worktree(root, "ticket") == old
    assert remove_worktree(root, old, "ticket") is None
    assert not Path(add_worktree(root, "ticket").path).is_relative_to(root)


def link_package(checkout):
    (checkout / "node_modules/@shop").mkdir(parents=True)
    (checkout / "node_modules/@shop/docs").symlink_to("../../docs")


@pytest.mark.parametrize("way", ["a committed link", "a new link", "linked dependencies", "the folder above"])
def test_a_way_back_to_the_checkouts_code_is_refused(root, way):
    commit(root, {".gitignore": "node_modules\n.env\n"})
    link_package(root)
    path = Path((as_made_by_0_2 if way == "the folder above" else add_worktree)(root, "run").path)
    link = path / ("node_modules" if way == "linked dependencies" else "docs/all")
    if way != "the folder above":
        link.symlink_to(root / link.name if way == "linked dependencies" else root)
    if way == "a committed link":
        git(path, "add", "--all")
        git(path, "commit", "--message", "Link")
    with pytest.raises(GitError, match=r"would read the code in .* through .*(@shop/docs|docs/all)\."):
        require_no_way_back(path)

    link.unlink(missing_ok=True)
    link_package(path)
    (path / ".env").symlink_to(root / ".env")
    require_no_way_back(path)
    require_no_way_back(root)
