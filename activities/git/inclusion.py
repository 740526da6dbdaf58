"""Whether one commit's work is in another, however it got there."""

from pathlib import Path

from teamrun.activities.git.repository import explained, locate
from teamrun.activities.git.tree_merges import merge_commits


@explained
def lacks_work(project: Path, revision: str, commit: str) -> bool:
    """Work that was squashed or rebased in is there, since merging it again would change nothing."""
    repository = locate(project)
    tip, work = (repository.resolve(f"{each}^{{commit}}") for each in (revision, commit))
    if not (tip and work) or repository.contains(tip, work):
        return False
    return merge_commits(repository, tip, work).tree != repository.resolve(f"{tip}^{{tree}}")
