"""Links by which a check in a worktree would read the code of the user's checkout."""

import os
from collections.abc import Iterator
from pathlib import Path

from teamrun.activities.git.bringing import ignored_among
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.text import readable, some_of, split_records

_PACKAGES = "node_modules"
_PACKAGE_FOLDERS = {_PACKAGES, "vendor"}


@explained
def require_no_way_back(workspace: Path) -> None:
    """A link to an ignored file of the checkout, such as its .env, is no way to its code."""
    worktree = locate(workspace)
    if not worktree.origin:
        return
    targets = {link: Path(os.path.realpath(link)) for link in _links(worktree)}
    for checkout in worktree.users_checkouts:
        inside = {
            link: str(target.relative_to(checkout))
            for link, target in targets.items()
            if target.is_relative_to(checkout) and not target.is_relative_to(worktree.root) and target.exists()
        }
        ignored = ignored_among(locate(checkout), set(inside.values()) - {"."})
        if links := [
            str(link) for link, path in inside.items() if path not in ignored and Path(path).parts[:1] != (".git",)
        ]:
            raise GitError(
                f"A check in {readable(str(worktree.root))} would read the code in {readable(str(checkout))}, through "
                f"{some_of(links, 3)}. Make such links relative, or install the worktree's own dependencies there, "
                "as the setting `setup` does for each new one."
            )


def _links(worktree: Repository) -> Iterator[Path]:
    """In an ignored folder only packages are looked at, as it may hold any number of files."""
    staged = split_records(worktree.run("ls-files", "-z", "--stage"))
    paths = [record.partition("\t")[2] for record in staged if record.startswith("120000")]
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
    paths += [record[3:] for record in split_records(worktree.run(*status, "--ignore-submodules=all"))]
    for file in (worktree.root / path for path in paths):
        if file.is_symlink():
            yield file
        if file.name in _PACKAGE_FOLDERS:
            yield from linked_packages(file)
    for above in (folder / _PACKAGES for folder in worktree.root.parents):
        own = worktree.root / _PACKAGES
        yield from (link for link in linked_packages(above) if not (own / link.relative_to(above)).exists())


def linked_packages(folder: Path) -> list[Path]:
    """Those of a folder such as node_modules that are links, with a scope or without."""
    groups = "@*/*" if folder.name == _PACKAGES else "*/*"
    return [package for pattern in ("[!.]*", groups) for package in folder.glob(pattern) if package.is_symlink()]
