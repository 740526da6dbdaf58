import json
import os
import random
import shutil
import threading

import pytest

from teamrun.activities.git import (
    WorkspaceMissingError,
    changes,
    diff,
    inspect_read_only,
    keep,
    layout,
    own_checkout,
    scan,
    snapshot,
    worktree_of,
)
from teamrun.domain.errors import BadInputError
from tests.support.repositories import ODD_NAMES, build, commit, contents, git, initialize, write
from tests.unit.activities.git.helpers import collect_garbage, everything, hook, listed
from tests.unit.activities.git.one_step import rewind


def test_a_snapshot_changes_nothing_and_reports_only_later_edits(any_user):
    root = any_user.root
    untouched, log = everything(root), git(root, "log", "--all", "--oneline", "--decorate")
    before = snapshot(any_user.start)
    keep("run", before)
    assert snapshot(root) == before
    assert everything(root) == untouched
    assert git(root, "log", "--all", "--oneline", "--decorate") == log

    write(root, {"edited.txt": "again\n", "new/file.txt": "new\n", "build/out": "ignored\n"})
    found = diff(root, before, snapshot(root))
    assert listed(found.changes) == {"edited.txt": "M", "new/file.txt": "A"}
    assert "+again\n" in found.patch


def test_a_kept_snapshot_survives_gc(any_user):
    root = any_user.root
    files, fingerprint, kept = contents(root), any_user.fingerprint(), snapshot(root)
    keep("run", kept)
    write(root, {path: "lost\n" for path in any_user.work if path not in {".env", "link"}})
    git(root, "add", "staged.txt")
    collect_garbage(root)
    git(root, "fsck", "--no-dangling")
    rewind(kept)
    assert (contents(root), any_user.fingerprint()) == (files, fingerprint)


def test_files_in_submodules_have_their_own_paths(tmp_path):
    root = build("submodules", tmp_path).root
    before = snapshot(root)
    write(root, {"vendor/lib/deep/clean.txt": "edited\n"})
    (root / "vendor/lib/clean.txt").unlink()
    found = diff(root, before, snapshot(root))
    assert listed(found.changes) == {"vendor/lib/clean.txt": "D", "vendor/lib/deep/clean.txt": "M"}
    assert "+++ b/vendor/lib/deep/clean.txt" in found.patch


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_was_told_to_overlook_are_seen(root, mark):
    git(root, "update-index", mark, "app.txt")
    before = snapshot(root)
    write(root, {"app.txt": "edited\n"})
    assert listed(changes(root, before, snapshot(root))) == {"app.txt": "M"}


def test_files_outside_a_sparse_checkout_are_not_deletions(root):
    before = snapshot(root)
    git(root, "sparse-checkout", "set", "--sparse-index", "notes")
    assert not (root / "docs").exists()
    assert "docs/guide.txt" not in listed(changes(root, before, snapshot(root)))


def test_a_nested_repository_with_no_commit_is_skipped_and_named(root):
    before = snapshot(root)
    write(initialize(root / "tools/empty"), {"file": "x"})
    commit(initialize(root / "tools/cloned"), {"file": "x"})
    after = snapshot(root)
    assert after.skipped == ["tools/empty"]
    assert listed(changes(root, before, after)) == {"tools/cloned/file": "A"}


def test_other_worktrees_stay_out(root):
    before = snapshot(root)
    git(root, "worktree", "add", "--quiet", "--detach", "elsewhere")
    write(root, {".worktrees/x/file": "x"})
    assert snapshot(root).tree == before.tree
    write(root, {".mcp.json": "{}", "__init__.py": ""})
    assert listed(changes(root, before, snapshot(root))) == {".mcp.json": "A", "__init__.py": "A"}


def test_files_may_vanish_meanwhile(root):
    before, stop = snapshot(root), threading.Event()

    def churn():
        while not stop.is_set():
            write(root, {f"tmp/{number}": "x" * number for number in range(20)})
            shutil.rmtree(root / "tmp")

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        taken = [snapshot(root) for _ in range(25)]
    finally:
        stop.set()
        thread.join()
    assert [each for after in taken for each in changes(root, before, after) if not each.path.startswith("tmp/")] == []
    assert snapshot(root).tree == before.tree


def test_files_folders_and_links_may_swap_places(root):
    before = snapshot(root)
    shutil.rmtree(root / "docs")
    (root / "docs").symlink_to("notes")
    (root / "app.txt").unlink()
    write(root, {"app.txt/inner": "x"})
    expected = {"docs": "A", "docs/guide.txt": "D", "app.txt": "D", "app.txt/inner": "A"}
    assert listed(changes(root, before, snapshot(root))) == expected


def test_an_edit_that_keeps_size_and_time_is_seen_in_a_remembered_file(root, monkeypatch):
    monkeypatch.setattr("teamrun.activities.git.scan._SETTLING_NS", 0)
    before, facts = snapshot(root), (root / "tool.sh").stat()
    collect_garbage(root)
    assert snapshot(root) == before
    write(root, {"tool.sh": "#!/bin/SH\n"})
    os.utime(root / "tool.sh", ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert listed(changes(root, before, snapshot(root))) == {"tool.sh": "M"}


def test_what_is_remembered_never_changes_a_snapshot(root, monkeypatch):
    monkeypatch.setattr(scan, "_SETTLING_NS", 0)
    dice = random.Random(7)
    moves = [
        lambda name: write(root, {name: dice.choice(["one\r\n", "two\r\n"])}),
        lambda name: (root / name).unlink(missing_ok=True),
        lambda name: (root / name).exists() and (root / name).chmod(dice.choice([0o644, 0o755])),
        lambda name: (root / name).exists() and git(root, "add", "--force", name),
        lambda name: write(root, {".gitattributes": dice.choice([f"{name} text\n", ""])}),
        lambda name: write(root, {".gitignore": dice.choice([f"{name}\n", ""])}),
        lambda _: git(root, "commit", "--quiet", "--allow-empty", "--message=so far"),
        lambda _: git(root, "prune"),
        lambda _: None,
    ]
    for _ in range(45):
        dice.choices(moves, [4, 1, 1, 1, 2, 1, 1, 1, 1])[0](dice.choice("ab"))
        taken = snapshot(root)
        git(root, "ls-tree", "-r", "--long", taken.tree)
        with monkeypatch.context() as blank:
            blank.setattr(scan, "_memory", lambda _: scan._Memory())  # noqa: SLF001
            assert snapshot(root) == taken


def test_odd_names_and_bytes_become_text_that_json_carries(tmp_path):
    user = build("odd-names", tmp_path)
    before = snapshot(user.root)
    write(user.root, {path: b"\xff\xfe\n" for path in user.work if path != "link"})
    found = diff(user.root, before, snapshot(user.root))
    assert set(ODD_NAMES) <= set(listed(found.changes))
    assert json.dumps([listed(found.changes), found.patch], ensure_ascii=False).encode()


def test_a_patch_over_the_limit_is_left_out_and_the_changes_are_not(root):
    before = snapshot(root)
    write(root, {f"{'long-name-' * 10}{number}": "line\n" * 500 for number in range(200)})
    after = snapshot(root)
    whole = diff(root, before, after)
    assert len(whole.changes) == 200
    assert diff(root, before, after, len(whole.patch)) == whole
    for limit in (0, 100, len(whole.patch) - 1):
        cut = diff(root, before, after, limit)
        assert (cut.changes, cut.patch) == (whole.changes, None)


def test_the_users_settings_and_variables_do_not_disturb_it(root, tmp_path, monkeypatch):
    before = snapshot(root)
    write(root, {"naïve.txt": "one\r\n\n", ".gitattributes": "* diff=broken text\n"})
    expected = diff(root, before, snapshot(root))
    for name in ("post-index-change", "reference-transaction", "fsmonitor"):
        script = hook(root, name, f"touch '{tmp_path}/hook-ran'; exit 1")
    settings = {"color.ui": "always", "diff.noprefix": "true", "diff.external": "false", "core.safecrlf": "true"}
    settings |= {"diff.broken.textconv": "false", "status.showUntrackedFiles": "no", "core.splitIndex": "true"}
    settings |= {"commit.gpgSign": "true", "user.name": "", "core.pager": "false", "core.fsmonitor": str(script)}
    for setting in settings.items():
        git(root, "config", *setting)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_EXTERNAL_DIFF"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    after = snapshot(root)
    keep("run", after)
    assert diff(root, before, after) == expected
    assert not (tmp_path / "hook-ran").exists()


def test_sha256_repositories_work(tmp_path):
    root = initialize(tmp_path, "--object-format=sha256")
    commit(root, {"a": "a\n", "b": "b\n"})
    write(root, {"a": "dirty\n"})
    files, before = contents(root), snapshot(root)
    write(root, {"a": "other\n", "c": "c\n"})
    (root / "b").unlink()
    assert rewind(before)[0] == ["a", "b", "c"]
    assert contents(root) == files


def test_read_only_findings_tell_edits_from_new_files(root):
    before = snapshot(root)
    write(root, {"tool.sh": "was untracked\n", "report.txt": "new\n"})
    found = inspect_read_only(before, snapshot(root))
    assert (listed(found.tracked), found.untracked, found.head_moved) == ({"tool.sh": "M"}, ["report.txt"], False)


def test_layout_and_worktree_of_know_linked_worktrees(tmp_path):
    linked, main = build("linked-worktree", tmp_path).root, tmp_path.resolve() / "project"
    assert layout(main / "docs").git_folders == (main / ".git",)
    assert layout(linked).repository == main
    assert layout(linked).git_folders == (main / ".git", main / ".git/worktrees/linked")
    assert worktree_of(main, linked / "docs") == linked
    for stranger in (initialize(tmp_path / "other"), tmp_path, tmp_path / "absent", main / "app.txt", main / ".git"):
        with pytest.raises(BadInputError, match="git worktree list"):
            worktree_of(main, stranger)


def test_a_workspace_that_is_gone_is_named_and_never_mistaken_for_the_project(root):
    (root / ".worktrees/emptied").mkdir(parents=True)
    for folder in (root / "absent", root / ".worktrees/emptied"):
        with pytest.raises(WorkspaceMissingError, match=folder.name):
            snapshot(folder)


def test_a_run_name_cannot_leave_its_namespace(root):
    with pytest.raises(BadInputError, match="cannot name a run"):
        keep("../heads/main", snapshot(root))


def test_a_file_taken_out_of_the_index_is_still_there(root):
    before = snapshot(root)
    git(root, "rm", "--quiet", "--cached", "app.txt")
    assert snapshot(root).tree == before.tree


def test_a_submodule_that_was_never_fetched_or_is_deleted_does_no_harm(tmp_path):
    root = build("submodules", tmp_path).root
    files, before = contents(root), snapshot(root)
    shutil.rmtree(root / "vendor/lib")
    assert listed(changes(root, before, snapshot(root)))["vendor/lib/lib.txt"] == "D"
    (root / "vendor/lib").mkdir()
    assert contents(own_checkout("run", "qa", snapshot(root)).path).keys() == contents(root).keys() - {".env"}
    rewind(before)
    assert contents(root) == files
