"""Whether one commit's work is in another, however it got there."""

from pathlib import Path

from teamrun.activities.git.repository import Repository, explained, locate
from teamrun.activities.git.tree_merges import merge_commits

EARLIER_COMMITS = 50
"""How many of the commits that changed a conflicting file are tried."""


def _adds_nothing(repository: Repository, tip: str, work: str) -> bool:
    merged = merge_commits(repository, tip, work)
    return not merged.conflicts and merged.tree == repository.resolve(f"{tip}^{{tree}}")


@explained
def lacks_work(project: Path, revision: str, commit: str) -> bool:
    """Work that was squashed or rebased in is there, since merging it again would change nothing.

    If later commits changed the same lines, it conflicts now. Then it is there if that held at one of them.
    """
    repository = locate(project)
    tip, work = (repository.resolve(f"{each}^{{commit}}") for each in (revision, commit))
    if not (tip and work) or repository.contains(tip, work):
        return False
    if not (conflicts := merge_commits(repository, tip, work).conflicts):
        return not _adds_nothing(repository, tip, work)
    changes = repository.line("rev-list", "--reverse", tip, f"^{work}", "--", f":(literal){conflicts[0]}").split()
    return not any(_adds_nothing(repository, each, work) for each in changes[:EARLIER_COMMITS])
