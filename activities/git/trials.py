"""Checkouts of a commit that only a check works in."""

from pathlib import Path

from teamrun.activities.git import objects
from teamrun.activities.git.bringing import Bringer
from teamrun.activities.git.dependencies import is_installed
from teamrun.activities.git.refs import checked_run
from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.sites import Site, sites_of_steps
from teamrun.activities.git.snapshots import capture
from teamrun.activities.git.text import is_within, readable
from teamrun.activities.git.worktrees import attach_submodules

_OUR_FOLDER = ".teamrun"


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
def copy_dependencies(workspace: Path, checkout: Path) -> None:
    if not workspace.is_dir():
        return
    source = locate(workspace)
    bringer = Bringer(source, checkout)
    for path in capture(source).details.ignored:
        if is_installed(workspace / path):
            bringer.bring(path)


@explained
def differences(project: Path, commit: str, tree: str) -> list[str]:
    """Where a checkout of the commit would differ from a snapshot's tree. Teams and settings do not count."""
    repository = locate(project)
    found = objects.compare(repository, commit, tree)
    return sorted(readable(path) for path in found if not is_within(path, {_OUR_FOLDER}))


@explained
def checkouts_named(project: Path, run: str, prefix: str) -> list[str]:
    names = (site.name.partition(".")[2] for site in sites_of_steps(locate(project), checked_run(run)))
    return [name for name in names if name.startswith(prefix) and "." not in name]
