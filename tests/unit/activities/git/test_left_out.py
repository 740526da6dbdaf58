"""Ignored files and large untracked ones are in no snapshot, and are never lost for that."""

import os
from pathlib import Path

import pytest

from teamrun.activities.git import (
    GitError,
    add_worktree,
    changes,
    ignored_work,
    large_files,
    own_checkout,
    remove_checkouts,
    remove_worktree,
    snapshot,
)
from teamrun.activities.git.objects import compare
from teamrun.activities.git.repository import locate
from tests.support.repositories import build, commit, git, initialize, stage, write
from tests.unit.activities.git.helpers import collect_garbage, listed, saved_file, saved_ref

LARGE = "large " * 1000


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    monkeypatch.setattr(large_files, "LARGE_BYTES", 5000)
    monkeypatch.setattr(ignored_work, "MOST_BYTES", 5000)


@pytest.fixture(params=["run worktree", "own checkout"])
def place(request, root):
    """A worktree, and the call that removes it and returns its note."""
    commit(root, {".gitignore": ".env\nbuild/\nnode_modules\n*.pyc\n", ".worktreeinclude": ".env\n"})
    if request.param == "own checkout":
        return own_checkout("run", "qa", snapshot(root)).path, lambda: " ".join(remove_checkouts(root, "run"))
    worktree = add_worktree(root, "run")
    return Path(worktree.path), lambda: remove_worktree(root, worktree, "run") or ""


def is_stored(root, file):
    return git(root, "cat-file", "-t", git(root, "hash-object", file), check=False) == "blob"


def test_ignored_work_is_saved_and_named_before_a_removal(root, place):
    path, remove = place
    write(path, {"build/report.csv": "overnight\r\n", ".env": "CHANGED=1\n", "build/node_modules/a.js": ""})
    note = remove()
    collect_garbage(root)
    assert not path.exists()
    assert "Ignored files: .env, build/report.csv." in note
    assert git(root, "ls-tree", "-r", "--name-only", saved_ref(note)).split() == [".env", "build/report.csv"]
    assert saved_file(root, note, "build/report.csv") == "overnight\r"


def test_dependencies_caches_and_what_was_brought_go_unsaved(root, place):
    path, remove = place
    write(path, {"node_modules/a.js": LARGE, "a.pyc": "", "build/env/pyvenv.cfg": "", "build/x/CACHEDIR.TAG": ""})
    write(root, {".env": "NEWER=1\n"})
    assert (remove(), path.exists()) == ("", False)


@pytest.mark.parametrize("work", ["build/model.bin", "model.bin", "build/clone"])
def test_what_is_too_large_or_a_repository_keeps_its_worktree(root, place, work):
    path, remove = place
    commit(initialize(path / work), {"file": "x"}) if work == "build/clone" else write(path, {work: LARGE})
    note = remove()
    assert note.startswith("Left")
    assert f"({work.split('/')[0]})" in note
    assert (path / work).exists()
    assert git(root, "for-each-ref", "refs/teamrun/run/saved") == ""


def test_a_failed_save_of_ignored_work_keeps_the_worktree(root, place):
    path, remove = place
    write(path, {"build/report.csv": "overnight\n"})
    git(root, "update-ref", "refs/teamrun/run/saved", "HEAD")
    assert remove().startswith("Left")
    assert (path / "build/report.csv").exists()


@pytest.mark.parametrize(("kind", "name"), [("plain", "data.db"), ("submodules", "vendor/lib/data.db")])
def test_a_large_file_is_named_and_not_stored_and_any_change_to_it_is_seen(tmp_path, kind, name):
    root = build(kind, tmp_path).root
    write(root, {name: LARGE})
    first, facts = snapshot(root), (root / name).stat()
    assert first.large == [name]
    (root / name).touch()
    assert snapshot(root).tree == first.tree
    assert not is_stored(root, name)
    write(root, {name: LARGE.upper()})
    os.utime(root / name, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert listed(changes(root, first, snapshot(root))) == {name: "M"}


def test_a_commit_gets_the_file_for_its_stand_in_or_nothing(root):
    before, repository = snapshot(root), locate(root)
    write(root, {"data.db": LARGE, "small.txt": "small\n"})
    entries = {path: new for path, (_, new) in compare(repository, before.tree, snapshot(root).tree).items()}
    real = large_files.with_content(repository, entries)
    assert real == entries | {"data.db": f"100644 {git(root, 'hash-object', 'data.db')}"}
    write(root, {"data.db": LARGE + "later"})
    with pytest.raises(GitError, match=r"no copy: data\.db"):
        large_files.with_content(repository, entries)


def test_an_own_checkout_follows_a_large_file_and_nothing_stores_it(root):
    for content in (LARGE, LARGE + "more", "small", LARGE, None, LARGE):
        write(root, {"data/set.db": content}) if content else (root / "data/set.db").unlink()
        path = own_checkout("run", "qa", taken := snapshot(root)).path
        assert snapshot(path).tree == taken.tree
        assert content is None or (path / "data/set.db").read_text() == content
    assert (remove_checkouts(root, "run"), is_stored(root, "data/set.db")) == ([], False)


def test_a_staged_large_file_is_no_work_of_an_own_checkout(root):
    stage(root, {"data.db": LARGE})
    for _ in range(2):
        made = own_checkout("run", "qa", snapshot(root))
        assert ((made.path / "data.db").read_text(), made.saved) == (LARGE, "")
    assert remove_checkouts(root, "run") == []


def test_a_refresh_keeps_a_steps_large_file_or_saves_it_if_it_is_in_the_way(root):
    write(root, {"data.db": LARGE})
    path = own_checkout("run", "qa", snapshot(root)).path
    write(path, {"data.db": LARGE + "by the step", "trace.log": LARGE + "trace"})
    saved = own_checkout("run", "qa", snapshot(root)).saved
    assert ((path / "data.db").read_text(), saved_file(root, saved, "data.db")) == (LARGE, LARGE + "by the step")
    assert not is_stored(root, path / "trace.log")
    assert "trace.log" in remove_checkouts(root, "run")[0]


def test_a_fork_never_gets_a_stand_in_or_a_later_version(root):
    write(root, {"same.db": LARGE, "changed.db": LARGE})
    taken = snapshot(root)
    write(root, {"changed.db": LARGE + "later"})
    path = Path(add_worktree(root, "fork", snapshot=taken).path)
    assert {file.name: file.read_text() for file in path.glob("*.db")} == {"same.db": LARGE}
