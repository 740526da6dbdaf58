"""Finds the conflict markers that work would add."""

import re
from collections.abc import Collection

from teamrun.activities.git import objects
from teamrun.activities.git.repository import Repository
from teamrun.activities.git.text import join_records, readable, split_records

_USUAL_SIZE = 7


def marked_files(repository: Repository, old: str | None, new: str, conflicted: Collection[str] = ()) -> list[str]:
    """A file that is meant to hold markers says so with the attribute `conflict-marker-size`, as it does to git.

    A row of = by itself is a marker only in a file that has `conflicted`, since it also underlines headings.
    """
    search = ("-r", "-z", "--name-only", "--find-renames", "--no-textconv", "--diff-filter=d", "-G^(<{7}|>{7}|={7})")
    paths = split_records(repository.run("diff-tree", *search, old or objects.empty_tree(repository), new, "--"))
    if not paths:
        return []
    asking = ("check-attr", "-z", "--stdin", "conflict-marker-size")
    sizes = split_records(repository.run(*asking, feed=join_records(paths)))[2::3]
    marked = []
    for path, given in zip(paths, sizes, strict=True):
        size = int(given) if given.isdecimal() else _USUAL_SIZE
        pattern = rb"^(?:<{%d}|>{%d})(?: |\r?$)" % (size, size)
        if readable(path) in conflicted:
            pattern += rb"|^(?!.{%d}\r?$).*\n={%d}\r?$" % (size, size)
        before, after = (
            len(re.findall(pattern, _content(repository, tree, path), re.MULTILINE)) for tree in (old, new)
        )
        if after > before:
            marked.append(readable(path))
    return marked


def _content(repository: Repository, tree: str | None, path: str) -> bytes:
    return repository.attempt("cat-file", "blob", f"{tree}:{path}").output if tree else b""
