import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from teamrun.activities.git import GitError, layout, own_checkout, remove_checkouts, snapshot
from tests.support.repositories import add_submodule, build, commit, contents, git, initialize, write
from tests.unit.activities.git.helpers import collect_garbage, everything, saved_file, saved_ref, unignored, worktrees


def test_a_checkout_is_made_refreshed_and_removed_without_a_trace(any_user):
    root = any_user.root
    untouched, registered = everything(root), worktrees(root)
    made = own_checkout("run", "qa", snapshot(any_user.start))
    assert made.fresh
    assert not made.path.is_relative_to(layout(root).repository)
    assert contents(made.path) == unignored(root)
    assert everything(root) == untouched

    write(made.path, {path: "scribble\n" for path in contents(made.path) if path[0] != "." and path != "link"})
    write(made.path, {"stray.txt": "stray\n", "build/cache": "stays\n"})
    refreshed = own_checkout("run", "qa", snapshot(root))
    assert (refreshed.path, refreshed.fresh) == (made.path, False)
    assert contents(made.path) == unignored(root) | {"build/cache": (b"stays\n", False)}
    assert saved_file(root, refreshed.saved, "stray.txt") == "stray"

    [note] = remove_checkouts(root, "run")
    assert saved_file(root, note, "build/cache") == "stays"
    assert remove_checkouts(root, "run") == []
    assert not made.path.exists()
    assert (everything(root), worktrees(root)) == (untouched, registered)


def test_eight_runs_cut_checkouts_at_once(any_user):
    root = any_user.root
    untouched, files = everything(root), unignored(root)

    def cycle(run):
        seen = contents(own_checkout(run, "qa", snapshot(root)).path)
        return seen, remove_checkouts(root, run)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(cycle, [f"run{number}" for number in range(8)])) == [(files, [])] * 8
    assert everything(root) == untouched


def test_eight_calls_for_one_checkout_make_it_once(root):
    taken = snapshot(root)
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: own_checkout("run", "qa", taken), range(8)))
    assert [checkout.fresh for checkout in made].count(True) == 1


def test_git_inside_shows_the_uncommitted_work_and_follows_new_commits(root):
    path = own_checkout("run", "qa", snapshot(root)).path
    head = commit(root, {"app.txt": "newer\n"})
    own_checkout("run", "qa", snapshot(root))
    assert git(path, "rev-parse", "HEAD") == head
    assert git(path, "diff", "--name-only").split() == ["deleted.txt", "edited.txt", "local.txt", "staged.txt"]
    assert git(path, "diff", "--cached") == ""
    assert contents(path) == unignored(root)


def test_a_refresh_saves_commits_and_clears_what_a_killed_step_left(root):
    taken = snapshot(root)
    path = own_checkout("run", "qa", taken).path
    made = commit(path, {"app.txt": "committed in there\n"})
    shutil.rmtree(path / "docs")
    (path / "docs").symlink_to(root / "docs")
    write(layout(path).git_folders[1], {"index.lock": "", "MERGE_HEAD": f"{made}\n"})
    saved = own_checkout("run", "qa", taken).saved
    assert git(root, "rev-parse", saved_ref(saved, "commits")) == made
    assert git(root, "rev-parse", "HEAD") == git(path, "rev-parse", "HEAD") == taken.head
    assert git(path, "rev-parse", "--quiet", "--verify", "MERGE_HEAD", check=False) == ""
    assert contents(path) == unignored(root)


def test_submodules_are_repositories_and_come_and_go_with_the_source(tmp_path):
    root = build("submodules", tmp_path).root
    shutil.rmtree(tmp_path / "library")
    path = own_checkout("run", "qa", snapshot(root)).path
    assert git(path / "vendor/lib", "status", "--short").split("\n") == [" m deep", " M lib.txt", "?? new.txt"]
    commit(root / "vendor/lib", {"lib.txt": "moved on\n"})
    add_submodule(root, tmp_path / "deep", "second")
    own_checkout("run", "qa", snapshot(root))
    assert contents(path) == unignored(root)
    assert git(path / "vendor/lib", "rev-parse", "HEAD") == git(root / "vendor/lib", "rev-parse", "HEAD")
    git(root, "rm", "--quiet", "--force", "second")
    own_checkout("run", "qa", snapshot(root))
    assert contents(path) == unignored(root)
    assert remove_checkouts(root, "run") == []
    assert len(worktrees(root / "vendor/lib")) == 1


@pytest.mark.parametrize("patterns", [".env\n*.key\n!old.key\n", "\ufeff.env\r\n\r\n*.key\r!old.key"])
def test_worktreeinclude_brings_the_ignored_files_it_names(root, patterns):
    write(root, {".worktreeinclude": patterns, "build/a.key": "a", "build/old.key": "", "build/b": ""})
    (root / ".env").chmod(0o600)
    path = own_checkout("run", "qa", snapshot(root)).path
    assert contents(root).keys() - contents(path).keys() == {"build/old.key", "build/b"}
    assert (path / ".env").stat().st_mode & 0o777 == 0o600


def test_removal_saves_work_first(root):
    path = own_checkout("run", "qa", snapshot(root)).path
    write(path, {"findings.txt": "found\r\n"})
    [note] = remove_checkouts(root, "run")
    collect_garbage(root)
    assert saved_file(root, note, "findings.txt") == "found\r"
    assert not path.exists()


def test_removal_leaves_what_is_locked_in_use_unsavable_or_anothers(root):
    taken = snapshot(root)
    locked, busy, nested, free = (own_checkout("run", step, taken).path for step in ("a", "b", "c", "d"))
    other = own_checkout("run-a", "b", taken).path
    git(root, "worktree", "add", "--quiet", "--detach", mine := other.with_name("run.mine"))
    git(root, "worktree", "lock", locked)
    commit(initialize(nested / "cloned"), {"file": "x"})
    with subprocess.Popen(["cat"], cwd=busy / "docs", stdin=subprocess.PIPE) as process:
        notes = remove_checkouts(root, "run")
    reasons = ("git worktree lock", f"process {process.pid}", "cloned")
    assert all(reason in note for reason, note in zip(reasons, notes, strict=True))
    assert set(worktrees(root)) == {root, locked, busy, nested, other, mine}
    assert not free.exists()


def test_a_failed_save_stops_a_removal(root):
    path = own_checkout("run", "qa", snapshot(root)).path
    write(path, {"findings.txt": "found\n"})
    git(root, "update-ref", "refs/teamrun/run/saved", "HEAD")
    [note] = remove_checkouts(root, "run")
    assert note.startswith("Left")
    assert (path / "findings.txt").exists()


def test_a_deleted_checkout_is_made_again_and_a_strangers_folder_is_refused(root):
    taken = snapshot(root)
    shutil.rmtree(own_checkout("run", "qa", taken).path)
    again = own_checkout("run", "qa", taken)
    assert again.fresh
    write(strangers := again.path.with_name("run.dev"), {"mine.txt": "mine\n"})
    with pytest.raises(GitError, match="did not make it"):
        own_checkout("run", "dev", taken)
    assert contents(strangers).keys() == {"mine.txt"}


def test_any_step_name_gets_a_folder_of_its_own(root):
    paths = {own_checkout("run", step, snapshot(root)).path for step in ("../QA", "../qa", "-- -qa")}
    assert len(paths) == 3
    assert len({path.parent for path in paths}) == 1


def test_an_lfs_file_that_was_never_fetched_stays_a_pointer(tmp_path):
    root = build("lfs", tmp_path).root
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
    commit(root, {"unfetched.big": pointer})
    assert (own_checkout("run", "qa", snapshot(root)).path / "unfetched.big").read_text() == pointer
