"""Empty files and folders that the CLIs' Linux sandboxes put in a workspace, to guard names by mounting over them.

They are there while a command runs, and stay if the CLI is killed in the meantime.
"""

import os
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

_IN_CLAUDE_FOLDER = (
    *("agents", "commands", "hooks", "launch.json", "loop.md", "output-styles", "routines", "scheduled_tasks.json"),
    *("settings.json", "settings.local.json", "skills", "workflows"),
)
FILES = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc"),
    *(".vscode", ".zprofile", ".zshrc", *(f".claude/{name}" for name in _IN_CLAUDE_FOLDER)),
)
_FOLDERS = (".claude/.cc-writes", ".claude", ".agents", ".aws", ".codex")


def may_be_one(path: str, facts: os.stat_result) -> bool:
    """Whether a file may be a placeholder. Its name does not count, since a newer CLI may guard more names."""
    return _is_blank(facts) and "/" not in path.removeprefix(".claude/")


def names_to_ignore(workspace: Path) -> list[str]:
    """Paths, from the workspace's root, that hold a placeholder or could at any moment. Never a real file."""
    return [name for name in FILES if _is_placeholder(workspace / name) or not (workspace / name).exists()]


def sweep(workspace: Path) -> None:
    """Removes what killed CLIs left. Call it when no agent is running a command in this workspace."""
    for path in (*(workspace / name for name in FILES), _config_lock(workspace)):
        if path and _is_placeholder(path):
            path.unlink(missing_ok=True)
    for name in _FOLDERS:
        with suppress(OSError):  # not empty, or not there
            (workspace / name).rmdir()


def _config_lock(workspace: Path) -> Path | None:
    """The place of git's config lock. A placeholder left there makes every later `git config` fail."""
    query = ["git", "-C", str(workspace), "rev-parse", "--git-common-dir"]
    answer = subprocess.run(query, capture_output=True, check=False)
    return None if answer.returncode else workspace / os.fsdecode(answer.stdout.removesuffix(b"\n")) / "config.lock"


def _is_placeholder(path: Path) -> bool:
    try:
        return _is_blank(path.lstat())
    except OSError:
        return False


def _is_blank(facts: os.stat_result) -> bool:
    """Whether a file is empty and read-only, as no checkout and no editor leaves one."""
    return stat.S_ISREG(facts.st_mode) and facts.st_size == 0 and not facts.st_mode & stat.S_IWUSR
