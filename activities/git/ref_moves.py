"""Notices branches, tags and stash entries that were moved or deleted, and keeps their commits."""

import hashlib
import os
import re
import shlex
import time
from contextlib import suppress
from pathlib import Path

from teamrun.activities.git.refs import namespace, write_refs
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.text import join_records, readable, split_records
from teamrun.domain.ref_moves import Refs
from teamrun.store.files import write_atomically

_HEADS, _TAGS, _STASH = "refs/heads/", "refs/tags/", "refs/stash"


def move_as_teamrun(repository: Repository, reason: str, ref: str, new: str, old: str | None) -> None:
    """No run takes this move for its step's."""
    note_own_move(repository, f"{_HEADS}{repository.branch()}" if ref == "HEAD" else ref, new)
    repository.run("update-ref", "-m", reason, ref, new, old or "")


def note_own_move(repository: Repository, ref: str, new: str | None) -> None:
    """Not in the reflog, which a step may write, and which goes with a deleted branch."""
    write_atomically(_own_move(repository, ref), new or "")


def _own_move(repository: Repository, ref: str) -> Path:
    return repository.state_folder / "moves" / hashlib.sha256(os.fsencode(ref)).hexdigest()[:16]


@explained
def watch_refs(root: Path, run: str, only: str) -> Refs:
    """Until `stop_watching`, gc spares the commits of the branches and the stash, whatever becomes of those."""
    repository, held = locate(root), f"{namespace(run)}/watched/"
    now, pinned = _read(repository, only, held)
    commits = {target for ref, target in now.targets.items() if ref.startswith(_HEADS) and ref != now.branch}
    if lacking := {*commits, *now.stash} - pinned:
        write_refs(repository, run, {f"watched/{commit}": commit for commit in lacking})
    return now


@explained
def stop_watching(root: Path, run: str) -> None:
    repository = locate(root)
    if refs := repository.line("for-each-ref", "--format=%(refname)", f"{namespace(run)}/watched/").split():
        with repository.locked("refs"):
            repository.run("update-ref", "--stdin", feed=join_records((f"delete {ref}" for ref in refs), "\n"))


@explained
def moves_since(root: Path, run: str, then: Refs) -> list[str]:
    """Each in words, with the command that puts it back. `root` is any checkout of the repository."""
    repository = locate(root)
    now, _ = _read(repository, then.only)
    git, lost = f"git -C {shlex.quote(readable(str(repository.main_checkout)))}", {}
    for ref, old in then.targets.items():
        new = now.targets.get(ref)
        if new != old and not _is_accounted_for(repository, ref, new, then):
            kind = "branch" if ref.startswith(_HEADS) else "tag"
            what = f"the {kind} {ref.split('/', 2)[2]} was {f'moved to {new[:12]}' if new else 'deleted'}"
            lost[what] = old, f"{git} update-ref {shlex.quote(ref)} {old}"
    for commit, message in then.stash.items():
        if commit not in now.stash:
            what = f'the stash entry {commit[:12]}, "{message}", was dropped'
            lost[what] = commit, f"{git} stash store -m {shlex.quote(message)} {commit}"
    kept = {old for old, _ in lost.values() if repository.resolve(f"{old}^{{object}}")}
    if kept:
        write_refs(repository, run, {f"saved/commits-{old[:16]}": old for old in kept}, durably=True)
    return [
        f"{what}. "
        + (f"Unless you meant that, `{command}` puts it back." if old in kept else f"It was {old}, which git has lost.")
        for what, (old, command) in lost.items()
    ]


def _read(repository: Repository, only: str, held: str | None = None) -> tuple[Refs, set[str]]:
    patterns = (_HEADS, _TAGS, _STASH) if only == "refs/" else (only,)
    began, listing = time.time(), "--format=%(objectname)%(HEAD)%(refname)"
    refs, pinned = Refs(root=str(repository.root), only=only, taken_at=began), set()
    for line in readable(repository.run("for-each-ref", listing, *patterns, *filter(None, [held]))).split("\n")[:-1]:
        target, ref = line[: line.index("refs/") - 1], line[line.index("refs/") :]
        if held and ref.startswith(held):
            pinned.add(target)
        elif ref == _STASH:
            entries = repository.run("log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", ref, "--")
            refs.stash = dict(readable(entry).partition(" ")[::2] for entry in split_records(entries))
        else:
            refs.targets[ref] = target
            refs.branch = ref if "*" in line else refs.branch
    return refs, pinned


def _is_accounted_for(repository: Repository, ref: str, new: str | None, then: Refs) -> bool:
    """Whether teamrun moved it, or it was worked on: as the step's own branch, or by anyone in another checkout."""
    with suppress(FileNotFoundError):
        noted = _own_move(repository, ref)
        if noted.read_text() == (new or "") and noted.stat().st_mtime >= int(then.taken_at):
            return True
    workspace = locate(then.root) if Path(then.root, ".git").exists() else None
    if new and ref == then.branch and (not workspace or f"{_HEADS}{readable(workspace.branch() or '')}" == ref):
        return True
    folders = {repository.common_folder, *repository.common_folder.glob("worktrees/*")}
    folders -= {workspace.own_folder} if workspace and ref != then.branch else set()
    return bool(new) and any(_has_moved_there(folder, ref, new, then.taken_at) for folder in folders)


def _has_moved_there(git_folder: Path, ref: str, new: str | None, since: float) -> bool:
    """Whether that checkout has had the branch, and its HEAD has lately been at `new`."""
    try:
        head, log = (readable((git_folder / name).read_bytes()) for name in ("HEAD", "logs/HEAD"))
    except OSError:
        return False
    has_had_it = head.strip() == f"ref: {ref}" or f"checkout: moving from {ref.removeprefix(_HEADS)} to " in log
    times = re.findall(rf"^\w+ {new} [^\t\n]*> (\d+) ", log, re.MULTILINE)
    return has_had_it and any(int(each) >= int(since) for each in times)
