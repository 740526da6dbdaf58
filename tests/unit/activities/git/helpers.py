import os
import re
from pathlib import Path

from teamrun.activities.git import Committer, layout
from tests.support.repositories import contents, git, write


def listed(changes):
    return {change.path: change.status for change in changes}


def everything(root):
    """All that a user could notice about a checkout."""
    index = layout(root).git_folders[-1] / "index"
    return (
        contents(root),
        index.read_bytes(),
        git(root, "status", "--porcelain=v2", "--branch", "--show-stash"),
    )


def unignored(root):
    return {path: content for path, content in contents(root).items() if path != ".env"}


def saved_ref(note, kind="files"):
    return re.search(rf"refs/teamrun/[\w-]+/saved/{kind}-\w+", note)[0]


def saved_file(root, note, path, kind="files"):
    """With its last newline dropped."""
    return git(root, "cat-file", "blob", f"{saved_ref(note, kind)}:{path}")


def hook(root, name, script):
    folder = layout(root).git_folders[0] / "hooks"
    write(folder, {name: f"#!/bin/sh\n{script}\n"})
    (folder / name).chmod(0o755)
    return folder / name


def collect_garbage(root):
    git(root, "reflog", "expire", "--expire-unreachable=now", "--all")
    git(root, "gc", "--quiet", "--prune=now")


def shell_environment(**extra):
    return {**os.environ, **extra}


def committer(**how):
    return Committer(shell_environment(), **how)


def worktrees(root):
    return [
        Path(line[9:]) for line in git(root, "worktree", "list", "--porcelain").split("\n") if line[:9] == "worktree "
    ]
