import shutil

import pytest

from teamrun.activities.git import GitError, inspect_read_only, keep, snapshot
from tests.support.repositories import build, commit, contents, git, initialize, stage, write
from tests.unit.activities.git.helpers import collect_garbage, everything, saved_file, saved_ref
from tests.unit.activities.git.one_step import as_read_only_step, rewind, since, take_back


def spoil(user):
    write(user.root, {path: "spoiled\r\n" for path in contents(user.root) if path[0] != "." and path != "link"})
    write(user.root, {"new/deep/file.txt": "new\n"})
    (user.root / "edited.txt").unlink()
    git(user.root, "add", "--all")


def test_rewind_brings_everything_back_and_saves_what_it_discards(any_user):
    root = any_user.root
    files, fingerprint, checkpoint = contents(root), any_user.fingerprint(), snapshot(root)
    spoil(any_user)
    paths, saved = rewind(checkpoint)
    assert (contents(root), any_user.fingerprint()) == (files, fingerprint)
    assert not (root / "new").exists()
    assert {"edited.txt", "new/deep/file.txt"} <= set(paths)
    assert rewind(checkpoint) == ([], "")
    collect_garbage(root)
    assert saved_file(root, saved, "staged.txt") == "spoiled\r"


def test_restore_undoes_a_commit_of_everything(any_user):
    root = any_user.root
    files, fingerprint, before = contents(root), any_user.fingerprint(), snapshot(root)
    spoil(any_user)
    as_read_only_step(root, "commit", "--message", "Not read-only")
    as_read_only_step(root, "switch", "--create", "sneaky")
    step = since(before, read_only=True)
    assert inspect_read_only(before, step.after).head_moved
    _, saved = take_back(step, heads=True)
    assert take_back(step, heads=True) == ([], "")
    assert (contents(root), any_user.fingerprint()) == (files, fingerprint)
    assert snapshot(root) == before
    assert git(root, "rev-parse", saved_ref(saved, "commits")) == step.after.head


def test_restore_leaves_what_a_person_did_afterwards(root):
    before = snapshot(root)
    write(root, {"app.txt": "by the step\n"})
    step = since(before, read_only=True)
    stage(root, {"docs/guide.txt": "by a person\n"})
    assert take_back(step, heads=True)[0] == ["app.txt"]
    assert git(root, "status", "--short", "docs", "app.txt") == "M  docs/guide.txt"


def test_rewind_touches_only_what_changed(root):
    checkpoint = snapshot(root)
    untouched = {path: (root / path).lstat().st_ctime_ns for path in contents(root) if path != "app.txt"}
    write(root, {"app.txt": "changed\n"})
    assert rewind(checkpoint)[0] == ["app.txt"]
    assert {path: (root / path).lstat().st_ctime_ns for path in untouched} == untouched


def test_rewind_spares_what_was_ignored_then_and_repositories_made_since(root):
    write(root, {"build/old": "old\n"})
    checkpoint = snapshot(root)
    write(root, {".gitignore": "", ".env": "SECRET=newer\n", "build/new": "new\n"})
    commit(initialize(root / "cloned"), {"file": "x"})
    assert rewind(checkpoint)[0] == [".gitignore"]
    assert (root / ".env").read_text() == "SECRET=newer\n"
    assert {"build/old", "build/new", "cloned/file"} <= contents(root).keys()


def test_rewind_saves_ignored_files_that_lie_in_the_way(root):
    files, checkpoint = contents(root), snapshot(root)
    (root / "app.txt").unlink()
    write(root, {"app.txt/build/out": "ignored\n", ".gitignore": ".env\nbuild/\ntool.sh\n", "tool.sh": "hidden\n"})
    saved = rewind(checkpoint)[1]
    assert contents(root) == files
    assert [saved_file(root, saved, path) for path in ("app.txt/build/out", "tool.sh")] == ["ignored", "hidden"]


def test_rewind_never_writes_through_a_link(root, tmp_path):
    files, checkpoint = contents(root), snapshot(root)
    write(tmp_path, {"outside/guide.txt": "not ours\n"})
    shutil.rmtree(root / "docs")
    (root / "docs").symlink_to(tmp_path / "outside")
    rewind(checkpoint)
    assert contents(root) == files
    assert (tmp_path / "outside/guide.txt").read_text() == "not ours\n"


def test_rewind_sees_a_change_of_line_endings_alone_and_keeps_a_file_private(tmp_path):
    root = build("conversions", tmp_path).root
    (root / "crlf.txt").chmod(0o600)
    checkpoint = snapshot(root)
    write(root, {"crlf.txt": "one\ntwo\n"})
    assert snapshot(root).tree == checkpoint.tree
    assert rewind(checkpoint)[0] == ["crlf.txt"]
    assert (root / "crlf.txt").read_bytes() == b"one\r\ntwo\r\n"
    assert (root / "crlf.txt").stat().st_mode & 0o777 == 0o600


def test_rewind_leaves_later_commits_on_the_branch(user, root):
    files, fingerprint, checkpoint = contents(root), user.fingerprint(), snapshot(root)
    made = commit(root, {"app.txt": "committed since\n"})
    rewind(checkpoint)
    assert (contents(root), user.fingerprint()) == (files, fingerprint)
    assert git(root, "rev-parse", "HEAD") == made
    assert git(root, "status", "--short", "app.txt") == " M app.txt"


def test_rewind_saves_content_that_was_only_staged(root):
    checkpoint = snapshot(root)
    stage(root, {"app.txt": "only in the index\n"})
    write(root, {"app.txt": "on disk\n"})
    assert saved_file(root, rewind(checkpoint)[1], "app.txt", "staged") == "only in the index"


def test_a_failed_save_stops_a_rewind(root):
    checkpoint = snapshot(root)
    keep("run", checkpoint)
    write(root, {"app.txt": "precious\n"})
    git(root, "update-ref", "refs/teamrun/run/saved", "HEAD")
    untouched = everything(root)
    with pytest.raises(GitError, match="refs/teamrun/run/saved"):
        rewind(checkpoint)
    assert everything(root) == untouched


def test_someone_elses_index_lock_is_named_and_left(root, monkeypatch):
    monkeypatch.setattr("teamrun.activities.git.index._PATIENCE_SECONDS", 0)
    checkpoint = snapshot(root)
    write(root, {".git/index.lock": "", "app.txt": "changed\n"})
    assert snapshot(root).tree != checkpoint.tree
    with pytest.raises(GitError, match=r"index\.lock"):
        rewind(checkpoint)
    assert (root / ".git/index.lock").exists()
