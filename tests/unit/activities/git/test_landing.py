import pytest

from teamrun.activities.git import GitError, Merge, has_landed, not_landed
from tests.support.repositories import commit, git
from tests.unit.activities.git.helpers import committer, everything
from tests.unit.activities.git.one_step import land


@pytest.fixture
def start(root):
    """The run was cut from main, one commit after `release`, and main has moved on since."""
    git(root, "branch", "release")
    start = commit(root, {"unreleased.txt": "not for the release\n"})
    git(root, "switch", "--quiet", "--create", "teamrun/run")
    commit(root, {"app.txt": "by the run\n"})
    git(root, "switch", "--quiet", "main")
    commit(root, {"later.txt": "later\n"})
    return start


def landing(start, into):
    return Merge("run", "refs/heads/teamrun/run", into, cut_from="main", start=start, message="Do it")


def test_work_lands_on_its_branch_while_another_is_checked_out(root, start):
    git(root, "switch", "--quiet", "--create", "private")
    untouched, work = everything(root), landing(start, "main")
    assert not has_landed(root, work.source, "main")
    git(root, "branch", "theirs", work.source)
    assert not_landed(root, ["theirs", "main", "gone"], "main") == {"theirs"}
    assert land(root, work, committer()) == git(root, "rev-parse", "main")
    assert (git(root, "show", "main:app.txt"), everything(root)) == ("by the run", untouched)
    assert has_landed(root, work.source, "main")
    assert [not_landed(root, ["theirs"], into) for into in ("main", None)] == [set(), {"theirs"}]


def test_another_branch_gets_the_work_without_the_commits_that_it_was_cut_from(root, start, tmp_path):
    git(root, "worktree", "add", "--quiet", tmp_path / "release", "release")
    assert land(root, landing(start, "release"), committer())
    assert land(root, landing(start, "release"), committer()) is None
    assert git(root, "log", "--format=%s", "release").split("\n") == ["Do it", "Start"]
    assert git(root, "diff", "--name-only", "release^", "release") == "app.txt"
    assert git(tmp_path / "release", "status", "--short") == ""


@pytest.mark.parametrize(
    ("into", "cause"), [("absent", "no branch absent"), (None, "detached head"), ("main^", "no branch")]
)
def test_a_landing_with_nowhere_to_go_is_refused(root, start, into, cause):
    with pytest.raises(GitError, match=cause):
        land(root, landing(start, into), committer())
