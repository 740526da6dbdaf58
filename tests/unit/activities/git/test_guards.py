"""What guards or feeds the checkout does so in a worktree."""

import shutil
import subprocess
from pathlib import Path

import pytest

from teamrun.activities.git import GitError, add_worktree, own_checkout, remove_worktree, snapshot
from teamrun.activities.git.guards import bring_guards
from teamrun.activities.git.repository import locate
from tests.support.repositories import build, commit, contents, git, write
from tests.unit.activities.git.helpers import worktrees


def script(folder, path, text):
    write(folder, {path: f"#!/bin/sh\n{text}\n"})
    (folder / path).chmod(0o755)


def cut(root):
    return Path(add_worktree(root, "run").path)


def can_commit(checkout):
    head = git(checkout, "rev-parse", "HEAD")
    git(checkout, "commit", "--allow-empty", "--message", "Try", check=False)
    return git(checkout, "rev-parse", "HEAD") != head


@pytest.mark.parametrize("kind", ["plain", "linked-worktree"])
def test_ignored_hooks_guard_every_worktree_and_come_back(tmp_path, kind):
    root = build(kind, tmp_path).root
    script(root, ".husky/_/pre-commit", '. "$(dirname "$0")/h" && exit 0')
    write(root, {".husky/_/h": "exit 1\n", ".husky/_/.gitignore": "*\n"})
    git(root, "config", "core.hooksPath", ".husky/_")
    worktree = add_worktree(root, "run")
    path = Path(worktree.path)
    assert not can_commit(path)
    assert not can_commit(own_checkout("run", "qa", snapshot(path)).path)
    git(path, "clean", "-xdf")
    assert can_commit(path)
    git(path, "reset", "--hard", "HEAD^")
    bring_guards(locate(path))
    assert not can_commit(path)
    assert remove_worktree(root, worktree, "run") is None


def test_an_own_checkout_has_an_uncommitted_hook_as_it_has_all_uncommitted_work(root):
    script(root, "hooks/pre-commit", "exit 1")
    git(root, "config", "core.hooksPath", "hooks")
    assert not can_commit(own_checkout("run", "qa", snapshot(root)).path)


def test_hooks_behind_an_ignored_link_guard_a_worktree(root, tmp_path):
    script(tmp_path, "shared/pre-commit", "exit 1")
    (root / "hooks").symlink_to("../shared")
    write(root, {".git/info/exclude": "/hooks\n"})
    git(root, "config", "core.hooksPath", "hooks")
    assert not can_commit(cut(root))


def test_a_submodules_ignored_hooks_guard_it_in_a_worktree(tmp_path):
    root = build("submodules", tmp_path).root
    script(root / "vendor/lib", "hooks/pre-commit", "exit 1")
    write(root / "vendor/lib", {"hooks/.gitignore": "*\n"})
    git(root / "vendor/lib", "config", "core.hooksPath", "hooks")
    assert not can_commit(cut(root) / "vendor/lib")


@pytest.mark.parametrize(
    ("key", "value", "file", "said"),
    [
        ("core.hooksPath", ".git/hooks", ".git/hooks/pre-commit", r"Write it there as /.*/\.git/hooks"),
        ("core.hooksPath", "../hooks", "../hooks/pre-commit", "names ../hooks"),
        ("core.hooksPath", "hooks", "hooks/pre-commit", "neither committed nor ignored: hooks/pre-commit"),
        ("filter.x.clean", "sh .git/strip", ".git/strip", "filter.x.clean names .git/strip"),
        ("filter.x.clean", "./strip %f", "strip", "neither committed nor ignored: strip"),
    ],
)
def test_what_cannot_be_brought_along_is_named_and_the_remedy_works(root, key, value, file, said):
    script(root, file, "cat")
    git(root, "config", key, value)
    with pytest.raises(GitError, match=said):
        cut(root)
    git(root, "config", key, str(root / file))
    assert worktrees(root) == [root, cut(root)]


def test_git_crypt_works_and_encrypts_what_a_step_commits(root):
    subprocess.run(["git-crypt", "init"], cwd=root, check=True)
    commit(root, {".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n"})
    commit(root, {"a.secret": "teal\n"})
    worktree = add_worktree(root, "run")
    path = Path(worktree.path)
    write(path, {"b.secret": "mauve\n"})
    checkout = own_checkout("run", "qa", snapshot(path)).path
    assert [(checkout / name).read_text() for name in ("a.secret", "b.secret")] == ["teal\n", "mauve\n"]
    commit(path, {"b.secret": "mauve\n"})
    assert git(root, "cat-file", "blob", "teamrun/run:b.secret").startswith("\0GITCRYPT")
    git(root, "branch", "merged", "teamrun/run")
    assert remove_worktree(root, worktree, "run") is None
    assert (root / ".git/git-crypt/keys/default").exists()


@pytest.mark.parametrize("program", ["build/turn", "zz/turn"], ids=["ignored", "committed"])
def test_a_filters_own_script_and_ignored_attributes_are_there_first(root, program):
    script(root, program, "tr a-z n-za-m")
    write(root, {".git/info/exclude": ".gitattributes\n", ".gitattributes": "*.secret filter=turn\n"})
    for way in ("clean", "smudge"):
        git(root, "config", f"filter.turn.{way}", f"./{program}")
    git(root, "add", program, check=False)
    git(root, "commit", "--message", "Add the filter", program, check=False)
    commit(root, {"a.secret": "teal\n"})
    assert (git(root, "show", "HEAD:a.secret"), (cut(root) / "a.secret").read_text()) == ("grny", "teal\n")


def test_a_filter_that_git_would_pass_over_stops_the_worktree(root):
    git(root, "config", "filter.local.smudge", "test -d .git && cat")
    commit(root, {".gitattributes": "app.txt filter=local\n"})
    with pytest.raises(GitError, match=r"(?s)fails in a worktree.*test -d"):
        cut(root)


def test_the_checkouts_own_settings_and_sparse_patterns_hold(root):
    commit(root, {"far/away.txt": "one\n"})
    git(root, "sparse-checkout", "set", "docs")
    write(root, {".git/work.config": "[user]\nemail = work@example.com\n"})
    git(root, "config", "--worktree", "include.path", "work.config")
    git(root, "config", "--worktree", "user.name", "At Work")
    for path in (cut(root), own_checkout("run", "qa", snapshot(root)).path):
        assert git(path, "var", "GIT_AUTHOR_IDENT").startswith("At Work <work@example.com>")
        assert not (path / "far").exists()
        assert "far" not in git(path, "status", "--short")
    assert snapshot(path).tree == snapshot(root).tree


def test_a_setting_for_the_checkouts_git_folder_alone_is_named(root):
    write(root, {".git/work.config": "[commit]\ngpgSign = true\n"})
    git(root, "config", "includeIf.onbranch:main.path", "work.config")
    assert cut(root)
    git(root, "config", "--remove-section", "includeIf.onbranch:main")
    git(root, "config", f"includeIf.gitdir:{root}/.git.path", "work.config")
    with pytest.raises(GitError, match=r"commit\.gpgsign, from .*work\.config"):
        add_worktree(root, "other")


def test_included_links_give_what_they_gave_and_nothing_included_leads_back(root, tmp_path):
    write(tmp_path, {"vault/key": "outside\n"})
    commit(root, {".gitignore": "/local/\n.env\nCLAUDE.local.md\n"})
    write(root, {".worktreeinclude": "local/*/\n!local/real\n.env\n", "local/real": "inside\n"})
    write(root, {".env": f"PYTHONPATH={root}/src\nOTHER={root}-2\n", "CLAUDE.local.md": "Be brief.\n"})
    links = {"out": "../../vault/key", "folder": "../../vault", "in": "real", "code": root / "docs", "gone": "nowhere"}
    for name, target in links.items():
        (root / "local" / name).symlink_to(target)
    worktree = add_worktree(root, "run")
    path = Path(worktree.path)

    read = [(path / name).read_text() for name in ("local/out", "local/folder/key", "local/in", "CLAUDE.local.md")]
    assert read == ["outside\n", "outside\n", "inside\n", "Be brief.\n"]
    assert [(path / "local" / name).resolve() for name in ("in", "code")] == [path / "local/real", path / "docs"]
    assert (path / ".env").read_text() == f"PYTHONPATH={path}/src\nOTHER={root}-2\n"
    assert remove_worktree(root, worktree, "run") is None
    assert contents(tmp_path / "vault").keys() == {"key"}


def test_an_included_link_to_an_untracked_file_is_named(root):
    write(root, {".worktreeinclude": ".env\n", "dev.env": "A=1\n"})
    (root / ".env").unlink()
    (root / ".env").symlink_to("dev.env")
    with pytest.raises(GitError, match=r"neither committed nor ignored: dev\.env"):
        cut(root)


def test_an_included_repository_is_copied(root, tmp_path):
    shutil.copytree(build("plain", tmp_path / "other").root, root / "build/tool", symlinks=True)
    write(root, {".worktreeinclude": "build/\n"})
    worktree = add_worktree(root, "run")
    assert git(Path(worktree.path, "build/tool"), "log", "--format=%s") == "Start"
    assert remove_worktree(root, worktree, "run") is None
