"""Nothing that a confined step can write makes teamrun's own git calls run anything outside the sandbox."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from teamrun.activities.git import GitError, Merge, add_worktree, commit_run, exposure, own_checkout, snapshot
from teamrun.activities.git.folders import worktrees_of
from teamrun.activities.git.publishing import Push, push
from teamrun.activities.git.remote_branches import Remote, fetch, read_remote
from teamrun.activities.git.repository import locate
from teamrun.activities.sandbox.policies import confined, policy_of
from teamrun.domain.sandbox import Grants
from teamrun.store.home import Home
from tests.support.repositories import build, commit, contents, git, initialize, write
from tests.unit.activities.git.helpers import committer, hook
from tests.unit.activities.git.one_step import land, rewind, since, trail_of
from tests.unit.activities.git.test_guards import script

HOOKS = ["post-checkout", "post-index-change", "reference-transaction", "post-commit", "pre-auto-gc"]

ORIGIN = Remote("origin", {})


@pytest.fixture
def outside(tmp_path):
    """A folder that no sandbox may write."""
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.fixture
def expose(tmp_path, monkeypatch):
    """Returns the user, on behalf of a confined run."""
    home, shell = Home(tmp_path / "teamrun"), {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    home.create()
    monkeypatch.setattr(exposure, "_projects", {})

    @contextmanager
    def confine(command, checkout, additions):
        with confined(home, policy_of(home, shell, checkout, Grants(), additions=additions)) as sandbox:
            yield exposure.Confined(*sandbox.command(command, shell))

    def declare(root):
        source = locate(root)
        checkouts = (root, worktrees_of(source, None))
        exposure.declare(root, exposure.Exposure(root, source.common_folder, checkouts, (), confine))
        return committer(confine=confine)

    return declare


def commit_since(baseline, user):
    return commit_run(Path(baseline.root), trail_of(baseline, since(baseline)), "Do it", user)


def arm(repository, trap, *config):
    """Sets all that makes git run a program. `config` says in which file."""
    keys = ["core.fsmonitor", "core.sshCommand", "core.pager", "diff.external", "diff.f.textconv", "gpg.program"]
    keys += ["remote.origin.uploadpack", "lfs.extension.x.clean", "lfs.extension.x.smudge", "credential.helper"]
    settings = {key: f"{trap} {key}" for key in keys} | {"gpg.program": trap, "lfs.extension.x.priority": "0"}
    settings |= {"core.hooksPath": str(Path(trap).parent), "remote.origin.promisor": "true", "remote.origin.url": "."}
    for key, value in settings.items():
        git(repository, "config", *config, key, value)


def trap_in(folder, outside):
    for name in ("trap", *HOOKS):
        script(folder, f"traps/{name}", f'echo "$0 $1" >> {outside}/ran\ncat')
    return str(folder / "traps/trap")


def test_a_nested_repository_is_taken_in_and_none_of_its_settings_runs(root, outside, expose):
    user, baseline, trap = expose(root), snapshot(root), trap_in(root, outside)
    nested = initialize(root / "fixture")
    commit(nested, {"a.txt": "one\n", "gone.txt": "one\n"})
    blob = git(nested, "rev-parse", "HEAD:gone.txt")
    write(nested, {".gitattributes": "* filter=f diff=f\n*.big filter=lfs\n", "a.txt": "two\n", "b.big": "big\n"})
    git(nested, "config", "filter.lfs.clean", "git-lfs clean -- %f")
    git(nested, "config", "filter.f.clean", f"{trap} clean")
    git(nested, "config", "filter.f.smudge", f"{trap} smudge")
    arm(nested, trap)

    first = snapshot(root)
    assert git(root, "show", f"{first.tree}:fixture/a.txt") == "two"
    assert (own_checkout("run", "qa", first).path / "fixture/a.txt").read_text() == "two\n"
    write(nested, {"a.txt": "three\n"})
    assert rewind(first)[0] == ["fixture/a.txt"]
    assert "fixture/a.txt" not in commit_since(baseline, user).files
    (nested / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert locate(nested).attempt("cat-file", "blob", blob).status
    assert contents(outside) == {}

    git(nested, "status", check=False)
    assert contents(outside), "the traps must work for a git that trusts them"


@pytest.mark.parametrize("place", ["include", "worktree", "submodule"])
def test_settings_in_a_file_that_a_step_can_write_do_not_run(tmp_path, outside, expose, place):
    root = build("submodules" if place == "submodule" else "plain", tmp_path).root
    git(root, "config", "include.path", "../shared.config")
    git(root, "config", "extensions.worktreeConfig", "true")
    git(root, "config", "core.repositoryFormatVersion", "1")
    user, baseline, trap = expose(root), snapshot(root), trap_in(root, outside)
    write(root, {"app.txt": "new\n", "vendor/lib/clean.txt": "new\n", ".gitattributes": "* diff=f\n"})
    where = {"include": ["--file", "shared.config"], "worktree": ["--worktree"], "submodule": []}[place]
    owner = root / "vendor/lib" if place == "submodule" else root
    git(owner, "config", *where, "user.name", "From There")
    arm(owner, trap, *where)

    made = commit_since(baseline, user).commit
    assert git(root, "log", "-1", "--format=%an", made) == ("Ada User" if place == "submodule" else "From There")
    assert (Path(add_worktree(root, "run").path) / "app.txt").read_text() == "new\n"
    assert contents(outside) == {}


def test_a_users_filter_and_merge_driver_work_and_are_confined(root, outside, expose):
    script(root, "tools/turn", f'echo x > {outside}/filter\ntest "$1" = "it\'s a.secret" && tr a-z n-za-m')
    script(root, "tools/join", f'echo x > {outside}/driver\necho "both in $2" > "$1"')
    write(root, {".gitattributes": "*.secret filter=turn\nlist merge=join\n", "list": "base\n"})
    git(root, "add", "tools", ".gitattributes", "list")
    git(root, "commit", "--quiet", "--message", "Tools", "tools", ".gitattributes", "list")
    worktree = add_worktree(root, "run")
    commit(worktree.path, {"list": "theirs\n"})
    commit(root, {"list": "ours\n"})
    git(root, "config", "filter.turn.clean", "tools/turn %f")
    git(root, "config", "merge.join.driver", "tools/join %A %P")
    user = expose(root)

    land(root, Merge("run", "refs/heads/teamrun/run", "main"), user)
    assert (root / "list").read_text() == "both in list\n"
    write(root, {"it's a.secret": "teal\n"})
    tree = snapshot(root).tree
    assert git(root, "show", f"{tree}:it's a.secret") == "grny"
    assert contents(outside) == {}


@pytest.mark.parametrize("included", ["../shared.config", "/absent.config"], ids=["doubtful", "trusted"])
def test_git_crypt_and_lfs_work_and_lfs_objects_are_pushed(tmp_path, expose, included):
    root = build("lfs", tmp_path).root
    subprocess.run(["git-crypt", "init"], cwd=root, check=True, capture_output=True)
    commit(root, {"docs/.gitattributes": "*.secret filter=git-crypt\n"})
    git(root, "config", "include.path", included)
    git(tmp_path, "init", "--quiet", "--bare", "remote.git")
    git(root, "remote", "add", "origin", f"file://{tmp_path}/remote.git")
    user, path = expose(root), Path(add_worktree(root, "run").path)
    assert (path / "clean.big").read_bytes() == b"\0clean" * 500
    baseline = snapshot(path)
    write(path, {"docs/a.secret": "teal\n", "new.big": b"\0run" * 500})
    made = commit_since(baseline, user).commit
    assert git(root, "cat-file", "blob", f"{made}:docs/a.secret").startswith("\0GITCRYPT")
    write(root, {".lfsconfig": f"[lfs]\nurl = file://{tmp_path}/remote.git\n"})
    with pytest.raises(GitError, match="where Git LFS uploads to"):
        push(root, ORIGIN, Push(made, "teamrun/run", baseline.head), user)
    (root / ".lfsconfig").rename(path / ".lfsconfig")
    push(root, ORIGIN, Push(made, "teamrun/run", baseline.head), user)
    assert (b"\0run" * 500, False) in contents(tmp_path / "remote.git/lfs/objects").values()

    commit(path, {".lfsconfig": (path / ".lfsconfig").read_text()})
    taken = snapshot(path)
    shutil.rmtree(root / ".git/lfs/objects")
    assert (own_checkout("run", "qa", taken).path / "new.big").read_text().startswith("version ")


def test_what_must_run_with_the_users_keys_comes_from_outside_the_tree(root, tmp_path, outside, expose, monkeypatch):
    git(tmp_path, "init", "--quiet", "--bare", "remote.git")
    git(root, "remote", "add", "origin", "../remote.git")
    monkeypatch.setenv("PATH", f"{root}/build/bin:build/bin:{os.environ['PATH']}")
    user, baseline = expose(root), snapshot(root)
    work = Push(baseline.head, "teamrun/run", baseline.head)
    git(root, "config", "credential.helper", "!docs notes")
    push(root, ORIGIN, work, user)
    git(root, "config", "credential.helper", "!sh tool.sh")
    git(root, "config", "commit.gpgSign", "true")
    git(root, "config", "gpg.program", str(root / "tool.sh"))
    write(root, {"app.txt": "new\n"})
    script(root, "build/bin/git", f"echo x > {outside}/git")
    with pytest.raises(GitError, match=r"credential\.helper names .*tool\.sh"):
        push(root, ORIGIN, work, user)
    with pytest.raises(GitError, match=r"credential\.helper names .*tool\.sh"):
        read_remote(root, "origin", user.env)
    with pytest.raises(GitError, match=r"credential\.helper names .*tool\.sh"):
        fetch(root, "origin", "teamrun/run", user.env)
    with pytest.raises(GitError, match=r"gpg\.program names .*tool\.sh"):
        commit_since(baseline, user)
    assert contents(outside) == {}


def test_confined_hooks_may_change_the_commit_also_through_a_link_into_the_checkout(root, outside, expose):
    path = Path(add_worktree(root, "run").path)
    script(root, "tools/format", f"echo tidy > app.txt && git add app.txt; touch {outside}/hook; true")
    hook(root, "commit-msg", 'sed -i "s/Do it/Done by $GIT_AUTHOR_NAME/" "$1"').with_name("pre-commit").symlink_to(
        "../../tools/format"
    )
    user, baseline = expose(root), snapshot(path)
    write(path, {"app.txt": "untidy\n"})
    assert commit_since(baseline, user).rewritten == ["app.txt"]
    assert git(path, "show", "--format=%s", "--no-patch", "HEAD", "HEAD:app.txt") == "Done by Ada User\ntidy"
    assert contents(outside) == {}


def test_links_and_a_rewritten_git_file_lead_nowhere(root, outside, expose):
    user, path = expose(root), Path(add_worktree(root, "run").path)
    baseline, own = snapshot(path), locate(path).own_folder
    write(outside, {"profile": "mine\n"})
    write(path, {"app.txt": "new\n"})
    (own / "COMMIT_EDITMSG").symlink_to(outside / "profile")
    (own / "logs/HEAD").unlink()
    (own / "logs/HEAD").symlink_to(outside / "profile")
    with pytest.raises(GitError, match="is a link, where git keeps a reflog"):
        commit_since(baseline, user)
    (own / "logs/HEAD").unlink()
    hook(root, "commit-msg", f'ln -sf {outside}/profile "$1"')
    with pytest.raises(GitError, match="symbolic links"):
        commit_since(baseline, user)

    initialize(path / "other")
    write(path, {".git": f"gitdir: {path}/other/.git\n"})
    with pytest.raises(GitError, match=r"\.git leads to .*other"):
        snapshot(path)
    assert (outside / "profile").read_text() == "mine\n"
