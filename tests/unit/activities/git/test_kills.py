"""Each operation is killed with -9 at each moment in turn, and then called again."""

import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from teamrun.activities import git as layer
from teamrun.activities.git import items, updates
from teamrun.activities.git.applying import apply
from teamrun.activities.git.folders import worktrees_of
from teamrun.activities.git.repository import locate
from teamrun.activities.git.tree_merges import combine
from teamrun.domain.landing import Update
from tests.support.repositories import build, commit, contents, git, stage, write
from tests.unit.activities.git.helpers import committer, shell_environment, unignored, worktrees
from tests.unit.activities.git.one_step import as_read_only_step, merge_worktree, since, trail_of

# A kill before one of these leaves what a kill before the next command leaves.
HARMLESS = {"rev-parse", "status", "ls-files", "diff-tree", "cat-file", "update-index", "write-tree", "hash-object"}


def folder_of_worktrees(root):
    return worktrees_of(locate(root), None)


def rewinding(root):
    files, checkpoint = contents(root), layer.snapshot(root)
    stage(root, {"edited.txt": "precious\n", "app.txt": "changed\n", "new.txt": "new\n"})

    def check():
        assert (contents(root), layer.snapshot(root)) == (files, checkpoint)
        refs = git(root, "for-each-ref", "--format=%(refname)", "refs/teamrun/run/saved/files-*").split()
        assert "precious" in [git(root, "cat-file", "blob", f"{ref}:edited.txt", check=False) for ref in refs]

    reversal = layer.reversal_of([since(checkpoint)], layer.snapshot(root))
    return lambda: layer.reverse("run", reversal), check


def restoring(root):
    before = layer.snapshot(root)
    write(root, {"app.txt": "changed\n"})
    as_read_only_step(root, "commit", "--message", "Not read-only", "app.txt")
    reversal = layer.reversal_of([since(before, read_only=True)], layer.snapshot(root), heads=True)

    def check():
        assert layer.snapshot(root) == before

    return lambda: layer.reverse("run", reversal), check


def cutting_and_removing(root):
    taken = layer.snapshot(root)

    def operation():
        assert contents(layer.own_checkout("run", "qa", taken).path) == unignored(root)
        assert layer.remove_checkouts(root, "run") == []

    def check():
        assert (worktrees(root), contents(folder_of_worktrees(root)).keys()) == ([root], {".gitignore"})

    return operation, check


def forking(root):
    taken = layer.snapshot(root)

    def check():
        assert contents(folder_of_worktrees(root) / "run") == unignored(root)
        assert git(folder_of_worktrees(root) / "run", "branch", "--show-current") == "teamrun/run"

    return lambda: layer.add_worktree(root, "run", snapshot=taken), check


def committing(root):
    baseline = layer.snapshot(root)
    write(root, {"app.txt": "changed\n", "new.txt": "new\n"})

    def check():
        assert git(root, "log", "--format=%s").split("\n") == ["Do it", "Start"]
        assert git(root, "status", "--short", "app.txt", "new.txt") == ""

    trail = trail_of(baseline, since(baseline))
    return lambda: layer.commit_run(root, trail, "Do it", committer()), check


def merging(root):
    worktree = layer.add_worktree(root, "run")
    made = commit(worktree.path, {"app.txt": "changed\n", "new.txt": "new\n"})

    def operation():
        if git(root, "rev-parse", "HEAD") != made:
            merge_worktree(root, worktree, shell_environment())
        assert layer.remove_worktree(root, worktree, "run") is None

    def check():
        assert (git(root, "rev-parse", "HEAD"), worktrees(root)) == (made, [root])
        assert git(root, "status", "--short", "app.txt", "new.txt") == ""

    return operation, check


def landing_items(root):
    place = items.cut_item("run", "item", base := layer.snapshot(root)).path
    write(place, {"app.txt": "changed\n", "new.txt": "new\n"})
    combined = combine("run", root, {"item": items.save_candidate("run", place, base.tree)})

    def operation():
        span = apply("run", combined, root / ".git" / "journal")
        assert (span.before, span.after.tree) == (base, combined.files.tree)

    def check():
        assert unignored(root) == contents(place)

    return operation, check


def updating(root):
    place = Path(layer.add_worktree(root, "run").path)
    commit(place, {"app.txt": "ours\n"})
    head = commit(root, {"app.txt": "theirs\n", "new.txt": "new\n"})
    planned = updates.plan_update("run", place, head, "main", layer.Committer(shell_environment()))
    update = Update.model_construct(into="main", tip=planned.tip, commit=planned.commit, tree=planned.tree)

    def check():
        assert (git(place, "rev-parse", "HEAD^2"), git(place, "status", "--short")) == (head, " M app.txt")
        assert (place / "app.txt").read_text() == f"<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> {head}\n"

    return lambda: updates.carry_out("run", place, update), check


def is_killed(operation, moment):
    """A moment is just before a rename, or a git command that changes something."""
    if (child := os.fork()) == 0:
        moments = count()

        def watch(event, arguments):
            is_command = event == "subprocess.Popen" and HARMLESS.isdisjoint(arguments[1])
            if (is_command or event == "os.rename") and next(moments) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(watch)
            operation()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize(
    "scenario", [rewinding, restoring, cutting_and_removing, forking, committing, merging, landing_items, updating]
)
def test_a_retry_after_a_kill_converges(scenario, tmp_path):
    user = build("plain", tmp_path)
    fingerprint = user.fingerprint()
    operation, check = scenario(user.root)
    folder_of_worktrees(user.root).mkdir(parents=True, exist_ok=True)
    folders = (user.root, folder_of_worktrees(user.root))
    originals = {each: shutil.copytree(each, tmp_path / "original" / each.name, symlinks=True) for each in folders}
    for moment in count():
        was_killed = is_killed(operation, moment)
        operation()
        check()
        assert user.fingerprint() == fingerprint
        assert not list(Path(user.root, ".git").rglob("*.lock"))
        if not was_killed:
            break
        for folder, original in originals.items():
            shutil.rmtree(folder)
            subprocess.run(["cp", "-Rp", original, folder], check=True)
    assert moment > 1
