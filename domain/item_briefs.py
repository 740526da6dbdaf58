"""The words about items: for the step that lists them, for their own agents, and for a judge."""

from collections.abc import Mapping

from teamrun.domain.report import Report
from teamrun.domain.run.commands import Attempt
from teamrun.domain.run.context import listing
from teamrun.domain.run.splits import Clash
from teamrun.domain.snapshot import Change
from teamrun.domain.team import Item, Keep, TeamStep
from teamrun.domain.text import fenced, shorten

DETAILS_SHOWN = 4000
_HANDS_OFF = "teamrun takes the files as you leave them: do not merge, rebase or push."
IN_AN_ITEM = (
    "You work on one item of a larger task, in a worktree of its own. Other agents work on the other items, so do "
    f"only yours. {_HANDS_OFF}"
)
IN_AN_ATTEMPT = (
    "Your item is one of several attempts at the same task, in a worktree of its own. Only one is kept, so leave "
    f"nothing to the others. {_HANDS_OFF}"
)
JUDGING = (
    "## Your choice\nThe attempts below have all passed, and none is in your workspace yet. Compare them by how well "
    f"they do the task, and set the flag `{Attempt.FLAG}` to the id of the best. Only its work is kept."
)
_RESOLVE = (
    "Resolve the conflicts so that both your item and the others keep their purpose. Remove every conflict marker: "
    "the side named `yours` is this item's."
)
_MEND = "Mend it so that both your item and the others keep their purpose. Do not undo their work or weaken a test."
_REVIEW = "Its author has since reworked it. Check that both this item and the others still do what they are meant to."


def how_to_list(step: TeamStep) -> str:
    """For the agent whose `items` the step takes."""
    inputs = [f"{name} ({each.description})" if each.description else name for name, each in step.called.inputs.items()]
    parts = [
        "Give the list of work as its `items`, each with an id and a task. An empty list means nothing to do.",
        "Each item goes to agents who see your report and the run's task, but not the other items.",
        "" if step.is_race else "Items run side by side: use `after` only where one needs another's result.",
        "Keep their changes apart where you can, since they are merged." if step.keep is Keep.ALL else "",
        f"An item may set these `inputs`: {', '.join(inputs)}." if inputs else "",
    ]
    return " ".join(filter(None, parts))


def own_item(item: Item) -> str:
    return f"## Your item: {item.id}\n{item.task.strip() or 'One attempt at the whole task, beside others.'}"


def _patch(patch: str | None, before: str, after: str) -> str:
    return fenced(patch, "diff") if patch else f"Read it with `git diff {before} {after}`." * (patch is None)


def clash(clash: Clash, base: str, purposes: Mapping[str, str], patch: str | None, *, writes: bool) -> str:
    verdict = clash.verdict
    if verdict.check:
        what = f"This item had passed, but `{verdict.check.command}` failed once it was merged with newer work."
    else:
        what = "This item had passed, but did not merge cleanly with newer work."
    parts = [
        f"{what} That work is now in the worktree too.",
        f"Files with conflicts: {listing(verdict.paths)}." if verdict.paths else "",
        *(clash.remarks if writes else []),
        (_RESOLVE if verdict.paths else _MEND) if writes else _REVIEW,
        *(f"The other item {name} was to: {task}" for name, task in purposes.items()),
        f"The other side's change:\n{text}" if (text := _patch(patch, clash.earlier_base, base)) else "",
    ]
    return "\n".join(["## Merging with the other items", *filter(None, parts)])


def attempt(attempt: Attempt, task: str, reports: list[Report], changes: list[Change], patch: str | None) -> str:
    parts = [
        f"## Attempt {attempt.id}",
        shorten(task, DETAILS_SHOWN),
        *(f"{each.feature_summary}\n{shorten(each.details, DETAILS_SHOWN)}".strip() for each in reports),
        *(f"Risk: {risk}" for each in reports for risk in each.risks),
        f"Checks that it passed: {', '.join(f'`{each}`' for each in attempt.checks) or 'none ran'}.",
        f"Changed files: {listing([change.path for change in changes]) or 'none'}",
        _patch(patch, attempt.base, attempt.tree),
    ]
    return "\n".join(filter(None, parts))
