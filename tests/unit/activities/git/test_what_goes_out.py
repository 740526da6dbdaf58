"""Signatures, secrets, and the refs that others move."""

import subprocess
from pathlib import Path

import pytest

from teamrun.activities.git import add_worktree, remove_worktree
from teamrun.activities.git.leaks import SecretError, find_leaks, leaked_secrets, refuse_leaks
from teamrun.activities.git.ref_moves import moves_since, watch_refs
from teamrun.activities.git.repository import locate
from teamrun.activities.git.signing import Signed, sign_commits
from tests.support.repositories import commit, git
from tests.unit.activities.git.helpers import collect_garbage, shell_environment
from tests.unit.activities.git.one_step import merge_worktree

SECRET = "made-up-sécret-value"


def test_only_the_runs_commits_are_signed_and_a_persons_are_never_rewritten(root, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    start, path = git(root, "rev-parse", "HEAD"), Path(add_worktree(root, "run").path)
    commit(path, {"run.txt": "one\n"}, "The run's")
    by_a_step = commit(root, {"step.txt": "one\n"})
    tip = commit(root, {"app.txt": "mine\n"}, "Mine")
    git(path, "merge", "--no-edit", "main")
    tree = git(path, "rev-parse", "HEAD^{tree}")
    for name, value in {"gpg.format": "ssh", "user.signingKey": str(tmp_path / "key"), "commit.gpgSign": "1"}.items():
        git(root, "config", name, value)

    env = shell_environment()
    assert [sign_commits(path, "teamrun/run", start, env) for _ in range(2)] == [Signed(count=2), Signed()]
    assert git(path, "rev-parse", "HEAD^2", "HEAD^{tree}").split() == [tip, tree]
    assert all("gpgsig" in git(path, "cat-file", "commit", each) for each in ("HEAD", "HEAD^"))
    assert sign_commits(root, "main", start, env, only=[(start, by_a_step)]) == Signed(left=1)
    assert git(root, "rev-parse", "HEAD") == tip


def test_a_secret_is_found_in_any_object_and_read_back_from_there(root):
    start = git(root, "rev-parse", "HEAD")
    across_chunks = b"\0" * ((1 << 20) - 5) + SECRET.encode()
    tip = commit(root, {"odd name.bin": across_chunks}, f"With {SECRET}")
    with pytest.raises(SecretError, match=rf"to odd name\.bin\. .* in the message of {tip[:12]}\."):
        refuse_leaks(locate(root), [SECRET], tip, start)
    assert leaked_secrets(root, find_leaks(root, [SECRET, "not-in-there"], [f"{tip}^{{tree}}"], start)) == [SECRET]
    assert find_leaks(root, [SECRET], [commit(root, {"again.txt": SECRET})], tip) == []


def test_a_secret_is_found_in_what_git_lfs_would_upload(root):
    git(root, "lfs", "install", "--local")
    start = commit(root, {".gitattributes": "*.big filter=lfs -text\n", "old.big": "an-older-secret"})
    commit(root, {"new.big": f"with {SECRET}", "old.big": "an-older-secret, and more"})
    assert SECRET not in git(root, "show", "HEAD:new.big")
    tip, secrets = commit(root, {"new.big": "without"}), [SECRET, "an-older-secret"]
    with pytest.raises(SecretError, match=r"^The run's commits carry a secret in their history, in new\.big\."):
        refuse_leaks(locate(root), secrets, tip, start)
    assert leaked_secrets(root, find_leaks(root, secrets, [tip], start)) == [SECRET]


def test_work_elsewhere_is_not_put_down_to_a_step_and_a_siblings_branch_is(root):
    own, busy, merged, hit = (add_worktree(root, name) for name in ("own", "busy", "merged", "hit"))
    commit(merged.path, {"merged.txt": "one\n"})
    lost = commit(hit.path, {"hit.txt": "one\n"})
    then = watch_refs(Path(own.path), "own", "refs/")
    for checkout in (own.path, busy.path, root):
        commit(checkout, {"app.txt": f"in {checkout}\n"})
    merge_worktree(root, merged, shell_environment())
    assert remove_worktree(root, merged, "merged") is None
    assert moves_since(root, "own", then) == []

    git(own.path, "update-ref", "refs/heads/teamrun/hit", "HEAD")
    collect_garbage(root)
    [move] = moves_since(root, "own", then)
    assert f"update-ref refs/heads/teamrun/hit {lost}` puts it back" in move
