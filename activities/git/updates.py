"""Merges the branch that a run is for into the run's own, and leaves the conflicts in its worktree for an agent."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.applying import write_changes
from teamrun.activities.git.committer import Committer, make_commit
from teamrun.activities.git.index import await_index, edit_index
from teamrun.activities.git.markers import marked_files
from teamrun.activities.git.ref_moves import move_as_teamrun
from teamrun.activities.git.refs import keep, write_refs
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.snapshots import capture
from teamrun.activities.git.stretches import edited_tree
from teamrun.activities.git.text import readable
from teamrun.activities.git.tree_merges import merge_commits, with_tree
from teamrun.domain.landing import Update
from teamrun.domain.snapshot import Snapshot

_MOST_COMMITS = 20
_MOST_PATCH = 12_000


@dataclass(frozen=True)
class Planned:
    tip: str
    commit: str
    tree: str
    conflicts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    log: str = ""
    """The other side's commits."""
    patch: str = ""
    """The start of its changes: to the conflicted files, if there are any."""


@explained
def plan_update(run: str, root: Path, head: str, into: str, committer: Committer) -> Planned:
    """`head` is where the branch `into` stands. Nothing changes but hidden refs."""
    repository = locate(root)
    tip = repository.line("rev-parse", "HEAD")
    if repository.contains(tip, head):
        return Planned(tip, tip, repository.line("rev-parse", "HEAD^{tree}"))
    merged = merge_commits(repository, "HEAD", head, committer.env)
    theirs = objects.compare(repository, merged.tree, head)
    unmarked = edited_tree(repository, merged.tree, {p: theirs[p][1] for p in merged.conflicts if p in theirs})
    commit = make_commit(repository, unmarked, [tip, head], os.fsencode(f"Merge branch '{into}'"), committer.env)
    write_refs(repository, run, {f"kept/{each}": each for each in (commit, merged.tree)}, durably=True)
    conflicts = list(map(readable, merged.conflicts))
    return Planned(
        tip, commit, merged.tree, conflicts, merged.remarks, *_other_side(repository, tip, head, merged.conflicts)
    )


def _other_side(repository: Repository, tip: str, head: str, paths: list[str]) -> tuple[str, str]:
    only = ("--", *(f":(literal){path}" for path in paths[:_MOST_COMMITS]))
    listing = ("--no-merges", "--no-commit-header", f"--max-count={_MOST_COMMITS}", "--format=%h %s")
    log = readable(repository.run("rev-list", *listing, head, "--not", tip, *only))
    met = repository.attempt("merge-base", tip, head).output.decode().strip() or objects.empty_tree(repository)
    with repository.stream("diff-tree", "-r", "--patch", "--no-ext-diff", "--no-textconv", met, head, *only) as process:
        patch = process.stdout.read(_MOST_PATCH + 1) if process.stdout else b""
    rest = f"\n[`git diff {met[:12]} {head[:12]}` has the rest]" if len(patch) > _MOST_PATCH else ""
    return log.strip(), readable(patch[:_MOST_PATCH]) + rest


@explained
def baseline_at(run: str, root: Path, baseline: Snapshot, head: str) -> Snapshot:
    """The run's baseline, as if the run had been cut from `head`."""
    repository = locate(root)
    moved = objects.compare(repository, baseline.head, head)
    # A snapshot holds a submodule's files, not its pointer.
    entries = {path: sides[1] for path, sides in moved.items() if objects.GITLINK not in map(objects.mode_of, sides)}
    files = with_tree(repository, baseline, edited_tree(repository, baseline.tree, entries))
    files = files.model_copy(update={"head": head, "root": str(repository.root), "branch": repository.branch()})
    keep(run, files)
    return files


@explained
def carry_out(run: str, root: Path, update: Update) -> None:
    """The branch moves last, so until it has, all of this may be repeated."""
    repository = locate(root)
    with repository.exclusively(repository.root):
        if repository.resolve("HEAD") != update.tip or update.commit == update.tip:
            return
        await_index(repository)
        files, index = (
            {path: new for path, (_, new) in objects.compare(repository, update.tip, goal).items()}
            for goal in (update.tree, update.commit)
        )
        write_changes(run, repository, capture(repository), files, saves_all=True)
        edit_index(repository, index)
        move_as_teamrun(repository, f"teamrun: update from {update.into}", "HEAD", update.commit, update.tip)


@explained
def still_marked(root: Path, update: Update) -> list[str]:
    repository = locate(root)
    return marked_files(repository, update.baseline.tree, capture(repository).snapshot.tree, update.conflicts)
