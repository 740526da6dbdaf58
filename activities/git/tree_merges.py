"""Merges trees among git's objects. No file, index or branch is touched."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.details import read_details, store_details
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.refs import keep
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import snapshot
from teamrun.activities.git.text import readable, split_records
from teamrun.domain.candidates import Candidate, Combined
from teamrun.domain.merge_queue import MOST_PATHS
from teamrun.domain.snapshot import Snapshot

_USAGE_ERROR = 129
_COMMIT = "tree {tree}\n{parent}author teamrun <> 0 +0000\ncommitter teamrun <> 0 +0000\n\n{side}\n"


@dataclass(frozen=True)
class MergedTree:
    tree: str
    """With markers, if it has conflicts."""
    conflicts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def merge_trees(repository: Repository, base: str, yours: str, theirs: str) -> MergedTree:
    if theirs in {base, yours}:
        return MergedTree(yours)
    if yours == base:
        return MergedTree(theirs)
    # Before 2.40, git finds the base only among the parents. A marker shows its side's name as it was given.
    parent = f"parent {_commit(repository, base, 'base')}\n"
    ours = f"{_commit(repository, yours, 'yours', parent)}^{{/yours}}"
    return merge_commits(repository, ours, f"{_commit(repository, theirs, 'theirs', parent)}^{{/theirs}}")


def merge_commits(repository: Repository, yours: str, theirs: str, env: Mapping[str, str] | None = None) -> MergedTree:
    """`env` is the user's, for their merge drivers."""
    command = ("merge-tree", "--write-tree", "-z", "--name-only", "--allow-unrelated-histories", yours, theirs)
    merged = repository.attempt(*command) if env is None else repository.as_user(*command, env={**env, "LC_ALL": "C"})
    if merged.status == _USAGE_ERROR:
        raise GitError("Merging takes git 2.38 or later. Upgrade git, then try again.")
    if not merged.output:
        raise repository.failure("merge-tree", merged.complaint)
    tree, *rest = split_records(merged.output)
    if not merged.status:
        return MergedTree(tree)
    end = rest.index("") if "" in rest else len(rest)
    remarks = [readable(each).strip() for each in rest[end:] if each.startswith("CONFLICT") and each.endswith("\n")]
    # A clash of renamed folders has no file of its own.
    return MergedTree(tree, sorted(set(rest[:end])) or ["."], remarks)


def _commit(repository: Repository, tree: str, side: str, parent: str = "") -> str:
    content = _COMMIT.format(tree=tree, parent=parent, side=side)
    return repository.line("hash-object", "-t", "commit", "-w", "--stdin", feed=content.encode())


def with_tree(repository: Repository, files: Snapshot, tree: str) -> Snapshot:
    """The snapshot with other content. What differs is to be written as a checkout would write it."""
    if not (changed := objects.compare(repository, files.tree, tree)):
        return files
    details = read_details(repository, files)
    details = replace(
        details,
        dirty=[path for path in details.dirty if path not in changed],
        raw={path: blob for path, blob in details.raw.items() if path not in changed},
        large={path: entry for path, entry in details.large.items() if path not in changed},
    )
    large = sorted(map(readable, details.large))
    return files.model_copy(update={"tree": tree, "large": large, "details": store_details(repository, details)})


@explained
def combine(run: str, workspace: Path, candidates: Mapping[str, Candidate]) -> Combined:
    """Merges the candidates in order onto the workspace's files as they are, leaving out each that conflicts."""
    repository, base = locate(workspace), snapshot(workspace)
    tree, conflicts = base.tree, {}
    for name, candidate in candidates.items():
        merged = merge_trees(repository, candidate.base, candidate.tree, tree)
        if clashes := candidate.marked or merged.conflicts:
            conflicts[name] = list(map(readable, clashes[:MOST_PATHS]))
        else:
            tree = merged.tree
    files = with_tree(repository, base, tree)
    keep(run, base)
    if files != base:
        keep(run, files)
    return Combined(base=base, files=files, conflicts=conflicts)
