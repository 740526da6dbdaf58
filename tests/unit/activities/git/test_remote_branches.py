"""A push, beside what a step or a person has done to the refs and to the remote."""

from dataclasses import replace

import pytest

from teamrun.activities.git import GitError
from teamrun.activities.git.leaks import SecretError
from teamrun.activities.git.publishing import Push, carried_along, push
from teamrun.activities.git.remote_branches import Rewrite, plan_replay, read_remote
from tests.support.repositories import commit, git, initialize
from tests.unit.activities.git.helpers import committer

SECRET = "made-up-secret-value"


@pytest.fixture
def remote(root, tmp_path):
    git(root, "remote", "add", "origin", bare := initialize(tmp_path / "remote", "--bare"))
    git(root, "push", "--quiet", "origin", "main")
    return bare


def offer(root, work, secrets=()):
    user = committer()
    push(root, read_remote(root, "origin", user.env), work, replace(user, secrets=secrets))


@pytest.mark.parametrize(
    "hide",
    ["update-ref refs/remotes/origin/main HEAD", "replace HEAD:key.txt HEAD:app.txt"],
    ids=["remotes", "replace"],
)
def test_no_ref_hides_a_secret_from_the_search(root, remote, hide):
    start = git(root, "rev-parse", "HEAD")
    tip = commit(root, {"key.txt": SECRET})
    git(root, *hide.split())
    with pytest.raises(SecretError, match=r"key\.txt"):
        offer(root, Push(tip, "teamrun/run", start), [SECRET])
    assert git(remote, "branch", "--format=%(refname:short)") == "main"


def test_a_base_that_has_moved_on_is_known_and_no_ref_of_the_users_moves(root, remote):
    start = git(root, "rev-parse", "HEAD")
    someone = ("-c", "user.name=Someone", "-c", "user.email=someone@example.com")
    later = git(remote, *someone, "commit-tree", "main^{tree}", "-p", "main", "-m", "Later")
    git(remote, "update-ref", "refs/heads/main", later)
    there = read_remote(root, "origin", committer().env)
    assert (there.tips, carried_along(root, there, start, start, "main")) == ({"main": later}, 0)
    assert git(root, "rev-parse", "origin/main") == start


def test_what_a_force_push_removed_does_not_come_back(root, remote):
    kept = commit(root, {"kept.txt": "kept\n"})
    dropped = commit(root, {"dropped.txt": "dropped\n"})
    git(root, "push", "--quiet", "origin", f"{kept}:refs/heads/teamrun/run")
    newest = commit(root, {"new.txt": "new\n"})
    with pytest.raises(GitError, match="would bring back"):
        offer(root, Push(newest, "teamrun/run", None, dropped))

    planned = plan_replay("run", root, Rewrite("teamrun/run", dropped, kept), None, committer())
    offer(root, Push(planned.commit, "teamrun/run", None, kept))
    assert git(remote, "rev-parse", "teamrun/run^@") == kept
    assert git(remote, "diff", "--name-only", kept, "teamrun/run") == "new.txt"
