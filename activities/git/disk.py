"""Small questions to the file system."""

import os
import shutil
import stat
from pathlib import Path

Signature = tuple[int, ...]
"""Changes whenever a file does. Its first item is the time of that change, and its last the mode."""


def facts_of(path: Path | str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def signature(facts: os.stat_result) -> Signature:
    return facts.st_ctime_ns, facts.st_mtime_ns, facts.st_size, facts.st_ino, facts.st_mode


def is_folder(facts: os.stat_result | None) -> bool:
    return facts is not None and stat.S_ISDIR(facts.st_mode)


def remove_tree(top: Path) -> None:
    """Read-only folders too, such as Go's module cache makes."""
    shutil.rmtree(top, ignore_errors=True)
    if is_folder(facts_of(top)):
        top.chmod(0o700)
        for parent, folders, _ in os.walk(top):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(top)
