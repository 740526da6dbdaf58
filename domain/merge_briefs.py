"""What agents are told when their work does not merge."""

from teamrun.domain.run.context import listing
from teamrun.domain.text import fenced, shorten

ROLE = "Merge"
SUMMARY = "The work did not merge, so it has gone back with the other side's changes in its files."
_PURPOSE_LENGTH = 2000


def for_writer(other: str, conflicts: list[str], remarks: list[str], purposes: list[str], patch: str) -> str:
    """`other` names the other side, and `purposes` say what it was for."""
    if conflicts:
        job = (
            f"Resolve the conflicts in {listing(conflicts)}, so that what both sides meant holds, and remove every "
            "marker. Your side comes first. A conflict over a deleted or binary file has no markers: decide it too. "
            "A file that is meant to hold markers needs `conflict-marker-size=32` in .gitattributes."
        )
    else:
        job = "Each side passes alone, and together they fail. Mend that so that what both sides meant holds."
    told = "\n".join(shorten(purpose, _PURPOSE_LENGTH) for purpose in purposes if purpose)
    parts = [
        (
            f"Your files now hold what has landed on {other} meanwhile. {job} "
            "Do not merge, rebase or reset, and do not weaken a test."
        ),
        "\n".join(remarks),
        told and f"What the other side was for:\n{fenced(told)}",
        patch and f"What it changed:\n{fenced(patch, 'diff')}",
    ]
    return "\n\n".join(filter(None, parts))


def for_reviewers(other: str, conflicts: list[str]) -> str:
    clash = f"It conflicted in {listing(conflicts)}" if conflicts else "The two were red together"
    return (
        f"What has landed on {other} was merged into this work. {clash}, which an agent has mended since. "
        f"The diff is now against {other}: see that it undoes nothing of the other side's."
    )


def of_follow_up(other: str, conflicts: list[str]) -> str:
    clash = f" It conflicts in {listing(conflicts)}, which the team is to resolve." if conflicts else ""
    return f"What has landed on {other} meanwhile was merged into this work.{clash}"


def of_markers(other: str, paths: list[str]) -> str:
    return (
        f"What has landed on {other} was merged into this work, and there are conflict markers in {listing(paths)}. "
        "It cannot land until they are resolved, so that what both sides meant holds."
    )
