"""What a brief needs of an item, of what it clashed with, and of the attempts that a judge compares."""

from pathlib import Path

from teamrun.activities import git
from teamrun.activities.copies import Given
from teamrun.activities.resources import Resources
from teamrun.domain import item_briefs
from teamrun.domain.report import Report
from teamrun.domain.run.commands import Assignment, Attempt
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import Item
from teamrun.domain.text import shorten

OTHER_SIDE_BYTES = 12_000
ATTEMPTS_BYTES = 90_000
PURPOSE_SHOWN = 2000


def diff_of(root: str, before: str, after: str, limit: int) -> git.Diff:
    return git.diff(Path(root), Snapshot(root=root, tree=before), Snapshot(root=root, tree=after), limit)


def item_sections(resources: Resources, run: str, assignment: Assignment, given: Given, *, writes: bool) -> list[str]:
    if not ((item := assignment.item) and given.item):
        return []
    sections = [] if assignment.known else [item_briefs.own_item(given.item)]
    if clash := item.clash:
        others = resources.documents.several(run, Item, [f"{item.step}/{name}" for name in clash.verdict.against])
        purposes = {each.id or "": shorten(each.task, PURPOSE_SHOWN) for each in others.values()}
        patch = diff_of(assignment.before.root, clash.earlier_base, item.base, OTHER_SIDE_BYTES).patch
        sections.append(item_briefs.clash(clash, item.base, purposes, patch, writes=writes))
    return sections


def attempt_sections(resources: Resources, run: str, assignment: Assignment) -> list[str]:
    def section(attempt: Attempt) -> str:
        item = resources.documents.find(run, Item, f"{assignment.step.rpartition('/')[0]}/{attempt.id}")
        reports = resources.documents.several(run, Report, attempt.reports).values()
        diff = diff_of(assignment.before.root, attempt.base, attempt.tree, ATTEMPTS_BYTES // len(assignment.attempts))
        return item_briefs.attempt(attempt, item.task if item else "", list(reports), diff.changes, diff.patch)

    return [item_briefs.JUDGING, *map(section, assignment.attempts)] if assignment.attempts else []
