"""Own checkouts: a step's private copy of a snapshot."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities.git.errors import GitError
from teamrun.activities.git.filling import fill, save_for_removal, save_work
from teamrun.activities.git.guards import bring_guards
from teamrun.activities.git.refs import checked_run, keep
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.saving import Saves
from teamrun.activities.git.sites import Site, sites_of_steps
from teamrun.activities.git.snapshots import capture, recall
from teamrun.domain.errors import TeamrunError
from teamrun.domain.snapshot import Snapshot


@dataclass(frozen=True)
class Checkout:
    path: Path
    fresh: bool
    """This call made it; otherwise it was refreshed."""
    saved: str = ""
    """How to get back the work that a refresh discarded."""


def _site(source: Repository, run: str, step: str, folder: str | None = None, former: Path | None = None) -> Site:
    return Site(source, f"{checked_run(run)}.{folder_name(step)}", folder, former)


@explained
def checkout_of(repository: Path, run: str, step: str) -> Path | None:
    """The step's own checkout, if it has a whole one."""
    site = _site(locate(repository), run, step)
    record = site.read()
    return site.path if record and record.ready and site.path.exists() else None


@explained
def own_checkout(
    run: str, step: str, snapshot: Snapshot, *, folder: str | None = None, former: Path | None = None
) -> Checkout:
    """`folder` is the setting `worktreeFolder`. One that was put away comes back to its `former` place."""
    source = locate(snapshot.root)
    site = _site(source, run, step, folder, former)
    keep(run, snapshot)
    goal = recall(source, snapshot)
    with source.exclusively(site.path):
        record = site.claim()
        if record.ready:
            if not (site.path / ".git").exists():
                raise GitError(f"{site.label} is no longer a git worktree. Move it away and try again.")
            saves = Saves(run, locate(site.path))
            fill(site, record, goal, saves)
            bring_guards(saves.checkout)
            site.write(record)
            return Checkout(site.path, fresh=False, saved=str(saves))
        site.build(record, snapshot.head)
        fill(site, record, goal, None)
        site.bring_ignored_files(record)
        record.ready = True
        site.write(record)
        return Checkout(site.path, fresh=True)


@explained
def remove_checkouts(repository: Path, run: str, step: str | None = None) -> list[str]:
    """Removes the run's own checkouts, or one step's. Returns a note on each that it left, and on work it saved."""
    source = locate(repository)
    notes = []
    for site in [_site(source, run, step)] if step else sites_of_steps(source, checked_run(run)):
        try:
            with source.exclusively(site.path):
                notes.append(_remove(site, run))
        except (TeamrunError, OSError) as error:
            notes.append(f"Left {site.label}: {error}")
    return [note for note in notes if note]


@explained
def discard_checkout(repository: Path, run: str, step: str) -> None:
    """For one that only a check has worked in, so nothing in it is saved."""
    site = _site(locate(repository), run, step)
    with site.source.exclusively(site.path):
        if record := site.read():
            site.demolish(record)
            site.forget()


def _remove(site: Site, run: str) -> str | None:
    record, note = site.read(), None
    if record is None:
        return None
    if reason := site.hold(record):
        return f"Left {site.label}: {reason}."
    if record.ready and site.path.exists():
        saves = Saves(run, locate(site.path))
        now = capture(saves.checkout)
        if reason := save_for_removal(record, now, saves):
            return f"Left {site.label}: {reason}."
        save_work(record, now, saves)
        note = f"Removed {site.label}, which held work. {saves}" if saves.notes else None
    site.demolish(record)
    site.forget()
    return note


def folder_name(step: str) -> str:
    """Distinct for distinct steps, also where the file system ignores case."""
    plain = re.sub(r"[^a-z0-9_-]", "-", step.lower())[:60]
    return plain if step and plain == step else f"{plain}.{hashlib.sha256(os.fsencode(step)).hexdigest()[:8]}"
