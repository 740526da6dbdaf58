"""A run's work as a file that `git apply` takes."""

from collections.abc import Sequence
from pathlib import Path

from teamrun.activities.git.leaks import find_leaks
from teamrun.activities.git.own_work import Work
from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.text import some_of
from teamrun.domain.errors import TeamrunError

_PATCH = ("diff-tree", "-r", "--patch", "--binary", "--no-color", "--no-ext-diff", "--no-textconv")


@explained
def patch_of(root: Path, work: Work, secrets: Sequence[str]) -> bytes:
    """Byte for byte, with binary files. So a secret in it could not be masked, and is refused."""
    if leaks := find_leaks(root, secrets, [work.after.tree], work.before.tree):
        places = some_of({leak.place for leak in leaks})
        raise TeamrunError(f"The run's work adds a secret to {places}, so no patch is made of it.")
    return locate(root).run(*_PATCH, work.before.tree, work.after.tree, "--")
