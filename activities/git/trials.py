"""Checkouts of a commit that only a check works in."""

from pathlib import Path

from teamrun.activities.git.bringing import Bringer
from teamrun.activities.git.dependencies import is_installed
from teamrun.activities.git.refs import checked_run
from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.sites import Site, sites_of_steps
from teamrun.activities.git.snapshots import capture
from teamrun.activities.git.worktrees import attach_submodules


@explained
def check_out_commit(project: Path, run: str, name: str, commit: str | None, folder: str | None) -> Path:
    """It is one of the run's own checkouts, which `discard_checkout` removes."""
    site = Site(locate(project), f"{checked_run(run)}.{name}", folder)
    with site.source.exclusively(site.path):
        record = site.claim()
        attach_submodules(site, record, site.build(record, commit), "")
        site.bring_ignored_files(record)
        site.write(record)  # never `ready`, so nothing in it is taken for work
    return site.path


@explained
def copy_dependencies(worktree: Path, checkout: Path) -> None:
    if not worktree.is_dir():
        return
    source = locate(worktree)
    bringer = Bringer(source, checkout)
    for path in capture(source).details.ignored:
        if is_installed(worktree / path):
            bringer.bring(path)


@explained
def checkouts_named(project: Path, run: str, prefix: str) -> list[str]:
    names = (site.name.partition(".")[2] for site in sites_of_steps(locate(project), checked_run(run)))
    return [name for name in names if name.startswith(prefix) and "." not in name]
