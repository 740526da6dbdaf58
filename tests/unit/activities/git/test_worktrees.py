import shutil
from pathlib import Path

import pytest

from teamrun.activities.git import (
    GitError,
    add_worktree,
    own_checkout,
    remove_checkouts,
    remove_worktree,
    snapshot,
)
from teamrun.domain.errors import BadInputError
from tests.support.repositories import build, commit, contents, git, stage, write
from tests.unit.activities.git.helpers import everything, hook, shell_environment, unignored, worktrees
from tests.unit.activities.git.one_step import commit_step, merge_worktree


def test_a_run_is_cut_committed_merged_and_removed_beside_the_users_work(any_user):
    root, env = any_user.root, shell_environment()
    fingerprint, registered = any_user.fingerprint(), worktrees(root)
    worktree = add_worktree(any_user.start, "run")
    path = Path(worktree.path)
    assert git(path, "branch", "--show-current") == worktree.branch == "teamrun/run"
    assert git(path, "status", "--short") == ""
    baseline = snapshot(path)
    write(path, {"app.txt": "by the run\n", "src/new.txt": "new\n"})
    assert add_worktree(root, "run") == worktree
    assert "uncommitted work" in remove_worktree(root, worktree, "run")

    assert commit_step(path, baseline, "Do it", env).files == ["app.txt", "src/new.txt"]
    assert "not merged" in remove_worktree(root, worktree, "run")
    assert merge_worktree(any_user.start, worktree, env) == git(root, "rev-parse", "HEAD")
    assert merge_worktree(root, worktree, env) is None
    assert (root / "app.txt").read_text() == "by the run\n"
    assert git(root, "status", "--short", "app.txt", "src") == ""

    assert [remove_worktree(root, worktree, "run") for _ in range(2)] == [None, None]
    assert git(root, "branch", "--list", "teamrun/*") == ""
    assert (any_user.fingerprint(), worktrees(root)) == (fingerprint, registered)


def test_a_fork_holds_the_snapshot_and_goes_quietly_if_never_changed(any_user):
    root = any_user.root
    files, taken = unignored(root), snapshot(root)
    commit(root, {"app.txt": "later\n"})
    worktree = add_worktree(root, "fork", snapshot=taken)
    assert contents(worktree.path) == files
    forked = snapshot(Path(worktree.path))
    assert (forked.tree, forked.head, forked.branch) == (taken.tree, taken.head, "teamrun/fork")
    assert remove_worktree(root, worktree, "fork") is None


@pytest.mark.parametrize(("kind", "file"), [("submodules", "vendor/lib/deep/clean.txt"), ("lfs", "clean.big")])
def test_submodule_and_lfs_content_is_there_and_in_the_checkouts_cut_from_it(tmp_path, kind, file):
    root = build(kind, tmp_path).root
    worktree = add_worktree(root, "run")
    checkout = own_checkout("run", "qa", snapshot(Path(worktree.path))).path
    assert checkout.parent == Path(worktree.path).parent
    assert contents(checkout)[file] == contents(worktree.path)[file] == contents(root)[file]
    assert (remove_worktree(root, worktree, "run"), remove_checkouts(root, "run")) == (None, [])


def test_a_base_branch_is_where_the_work_starts_and_where_it_is_merged(root):
    git(root, "branch", "release")
    commit(root, {"app.txt": "only on main\n"})
    worktree = add_worktree(root, "run", base="release")
    assert git(worktree.path, "rev-parse", "HEAD") == git(root, "rev-parse", "release")
    commit(worktree.path, {"fix.txt": "fix\n"})
    assert merge_worktree(root, worktree, shell_environment()) == git(root, "rev-parse", "release")
    with pytest.raises(BadInputError, match="does not exist"):
        add_worktree(root, "other", base="--nonsense")


@pytest.mark.parametrize("removal", [shutil.rmtree, lambda path: git(path, "worktree", "remove", path)])
def test_a_worktree_that_a_step_removed_can_be_merged_and_cleared(root, removal):
    worktree = add_worktree(root, "run")
    made = commit(worktree.path, {"app.txt": "done\n"})
    removal(worktree.path)
    assert "teamrun/run" in remove_worktree(root, worktree, "run")
    assert git(add_worktree(root, "run").path, "rev-parse", "HEAD") == made
    removal(worktree.path)
    assert merge_worktree(root, worktree, shell_environment()) == made
    assert remove_worktree(root, worktree, "run") is None
    assert worktrees(root) == [root]


def test_commits_on_a_detached_head_keep_the_worktree(root):
    worktree = add_worktree(root, "run")
    git(worktree.path, "switch", "--quiet", "--detach")
    commit(worktree.path, {"app.txt": "on no branch\n"})
    assert "not merged" in remove_worktree(root, worktree, "run")


def test_a_true_merge_is_made_as_the_user_beside_staged_work(user, root, tmp_path):
    fingerprint, worktree = user.fingerprint(), add_worktree(root, "run")
    parents = [commit(root, {"docs/guide.txt": "mine\n"}), commit(worktree.path, {"app.txt": "theirs\n"})]
    hook(root, "post-merge", f"touch '{tmp_path}/merged'")
    merge_worktree(root, worktree, shell_environment(GIT_AUTHOR_NAME="From Env"))
    assert git(root, "log", "-1", "--format=%P %an/%cn") == f"{' '.join(parents)} From Env/Ada User"
    assert (root / "app.txt").read_text() == "theirs\n"
    assert user.fingerprint() == fingerprint
    assert (tmp_path / "merged").exists()


def test_a_conflict_leaves_everything_in_place(any_user):
    root, worktree = any_user.root, add_worktree(any_user.root, "run")
    commit(root, {"app.txt": "mine\n"})
    commit(worktree.path, {"app.txt": "theirs\n", "other.txt": "fine\n"})
    untouched = everything(root), everything(Path(worktree.path))
    with pytest.raises(GitError, match=r"conflicts in app\.txt"):
        merge_worktree(root, worktree, shell_environment())
    assert (everything(root), everything(Path(worktree.path))) == untouched


@pytest.mark.parametrize(
    "path", ["edited.txt", "staged-new.txt", "deleted.txt", "local.txt", ".env", "notes", "tool.sh/inner"]
)
def test_a_merge_never_overwrites_the_users_work(root, path):
    worktree = add_worktree(root, "run")
    commit(worktree.path, {path: "by the run\n", "app.txt": "fine\n"})
    untouched = everything(root)
    with pytest.raises(GitError, match=f"uncommitted work in {path.split('/')[0]}"):
        merge_worktree(root, worktree, shell_environment())
    assert everything(root) == untouched


def test_a_merge_deletes_and_renames(root):
    worktree = add_worktree(root, "run")
    git(worktree.path, "mv", "docs", "manual")
    stage(worktree.path, {"docs": "now a file\n"})
    git(worktree.path, "commit", "--quiet", "--message", "Move")
    merge_worktree(root, worktree, shell_environment())
    assert (root / "docs").is_file()
    assert git(root, "status", "--short", "docs", "manual") == ""


def test_a_fork_needs_nothing_of_its_sources_worktree(root):
    source = add_worktree(root, "source")
    files, taken = contents(source.path), snapshot(Path(source.path))
    assert remove_worktree(root, source, "source") is None
    assert contents(add_worktree(root, "fork", snapshot=taken).path) == files
