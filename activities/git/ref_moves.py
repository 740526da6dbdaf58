"""Notices branches, tags and stash entries that were moved or deleted, and keeps their commits."""

import hashlib
import os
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
        if new != old and not (new and ref == then.branch) and not _is_accounted_for(repository, ref, new, then):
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
    """Whether teamrun moved it, or work in another checkout did: the user's there, or another run's."""
    with suppress(FileNotFoundError):
        noted = _own_move(repository, ref)
        if noted.read_text() == (new or "") and noted.stat().st_mtime >= int(then.taken_at):
            return True
    workspace = locate(then.root).own_folder if Path(then.root, ".git").exists() else None
    for folder in {repository.common_folder, *repository.common_folder.glob("worktrees/*")} - {workspace}:
        with suppress(OSError):
            entries = [line.split(b"\t")[0].split(b" ") for line in (folder / "logs/HEAD").read_bytes().splitlines()]
            recent = {
                entry[1]
                for entry in entries
                if entry[2:] and entry[-2].isdigit() and int(entry[-2]) >= int(then.taken_at)
            }
            if new and new.encode() in recent and _was_on(folder, ref):
                return True
    return False


def _was_on(git_folder: Path, ref: str) -> bool:
    name = os.fsencode(ref.removeprefix(_HEADS))
    is_now = (git_folder / "HEAD").read_bytes().strip() == b"ref: " + os.fsencode(ref)
    return is_now or b"checkout: moving from %b to " % name in (git_folder / "logs/HEAD").read_bytes()
