"""Keeps a run's work on the branch that it belongs on, though its checkout was switched to another."""

from pathlib import Path
from shlex import quote

from teamrun.activities.git.details import Position
from teamrun.activities.git.errors import GitError
from teamrun.activities.git.head_moves import moves_between
from teamrun.activities.git.own_work import standing
from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.stretches import moves_in
from teamrun.activities.git.text import readable
from teamrun.domain.spans import Trail, in_order


def _has_only_grown(repository: Repository, branch: str) -> bool:
    """Whether HEAD is that branch, plus nothing but commits that were made in this checkout."""
    tip, head = repository.resolve(f"refs/heads/{branch}"), repository.resolve("HEAD")
    if not (tip and head and repository.contains(head, tip)):
        return False
    moves = moves_between(repository, Position(tip, None), Position(head, None), 0, 0)
    return all(move.reason and (move.old == move.new or not move.brings_work_in) for move in moves)


@explained
def return_to_branch(worktree: Path, branch: str) -> None:
    """Agents often start a branch of their own. The run's branch then takes its commits, and no file changes."""
    repository = locate(worktree)
    with repository.exclusively(repository.root):
        repository.refuse_if_busy()
        if repository.branch() != branch and _has_only_grown(repository, branch):
            repository.run("branch", "--force", "--no-track", branch, "HEAD")
            repository.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")


@explained
def require_branch(root: Path, trail: Trail) -> None:
    """Work goes only to the branch that it was cut from."""
    repository, start = locate(root), trail.baseline.head
    branch = readable(repository.branch() or "") or None
    if branch == trail.branch and (branch or not start or repository.contains("HEAD", start)):
        return
    way_back = f"git switch {quote(trail.branch)}" if trail.branch else f"git switch --detach {(start or '')[:12]}"
    if made := _committed_elsewhere(repository, trail):  # switching back would leave them behind
        way_back += f" && git merge {made[:12]}"
    raise GitError(
        f"The run's work belongs on {trail.branch or 'the detached head that it began on'}, and "
        f"{readable(str(repository.root))} is now on {branch or 'a detached head'}. Nothing was done. "
        f"Run `{way_back}` there, then try again."
    )


def _committed_elsewhere(repository: Repository, trail: Trail) -> str | None:
    """The last commit that a step left on another branch."""
    moves = (move for span in in_order(standing(trail.spans)) for move in moves_in(repository, span))
    made = [move.new for move in moves if not move.brings_work_in]
    home = f"refs/heads/{trail.branch}" if trail.branch else trail.baseline.head
    return made[-1] if made and made[-1] and home and not repository.contains(home, made[-1]) else None
