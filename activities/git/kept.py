"""Kept worktrees: a step's workspace on a branch that outlives the run. teamrun never removes one."""

from pathlib import Path

from teamrun.activities.git.checkouts import Checkout, folder_name
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.guards import renew_guards
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.sites import Site
from teamrun.activities.git.text import readable, split_records
from teamrun.activities.git.worktrees import build_on_branch


@explained
def kept_worktree(workspace: Path, branch: str, *, folder: str | None = None) -> Checkout:
    """A new branch is cut from the workspace's HEAD. One that exists is taken as it is, with its worktree of ours."""
    source = locate(workspace)
    site = Site(source, f"branch.{folder_name(branch)}", folder)
    with source.exclusively(site.path):
        record = site.claim()
        if record.ready:
            if not (site.path / ".git").exists() or locate(site.path).branch() != branch:
                raise GitError(f"{site.label} is no longer on the branch {branch}. Switch it back, or remove it.")
            renew_guards(site.path)
            return Checkout(site.path, fresh=False)
        if holder := _checked_out_in(source, branch):
            raise GitError(
                f"The branch {branch} is checked out in {holder}. Switch that to another branch, "
                "or name another in the step's `worktree`."
            )
        record.start = source.resolve("HEAD")
        build_on_branch(site, record, branch)
        return Checkout(site.path, fresh=True)


def _checked_out_in(source: Repository, branch: str) -> str | None:
    place = ""
    for line in split_records(source.run("worktree", "list", "--porcelain", "-z")):
        if line.startswith("worktree "):
            place = line.removeprefix("worktree ")
        elif line == f"branch refs/heads/{branch}":
            return readable(place)
    return None
