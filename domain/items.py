"""Lists of items: giving each its id, and refusing a list that could not be worked through."""

import re
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter

from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Item, Keep, TeamStep
from teamrun.domain.team_parts import MAX_LISTED
from teamrun.domain.text import one_line, shorten

MAX_ITEMS = MAX_LISTED
MAX_ORDERINGS = 5000
"""Of all the ids under `after` in one list."""
MAX_ATTEMPTS = 16
"""Of `keep: best`, whose items all stay open until the judge has chosen."""
MAX_NESTING = 3
"""Of teams within teams."""
LONGEST_PLACE = 160
"""Folders and logs are named after it."""
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
_ID_FROM_TASK = 24


def _made_id(task: str, taken: Collection[str], number: int) -> str:
    stem = re.sub(r"[^a-z0-9]+", "-", task[:200].lower()).strip("-")[:_ID_FROM_TASK].rstrip("-") or "item"
    name = stem if task.strip() else f"{stem}-{number}"
    while name in taken:
        name, number = f"{stem}-{number}", number + 1
    return name


def _with_ids(items: Sequence[Item], earlier: Collection[str]) -> list[Item]:
    taken = {name.casefold() for name in earlier}
    for name in (item.id for item in items if item.id):
        if not _ID.fullmatch(name):
            raise BadInputError(
                f'"{shorten(one_line(name), 60)}" cannot be the id of an item. Use up to 40 letters, digits, - and _.'
            )
        if name.casefold() in taken:
            raise BadInputError(f'Two items have the id "{name}". Give each its own.')
        taken.add(name.casefold())
    named = []
    for number, item in enumerate(items, len(earlier) + 1):
        named.append(item.model_copy(update={"id": (name := item.id or _made_id(item.task, taken, number))}))
        taken.add(name.casefold())
    return named


def _refuse_bad_order(step: TeamStep, items: Sequence[Item], earlier: Collection[str]) -> None:
    after = {item.id or "": item.after for item in items}
    if sum(map(len, after.values())) > MAX_ORDERINGS:
        raise BadInputError(f"The list has more than {MAX_ORDERINGS} ids under `after`. Name only the nearest.")
    for name, awaited in after.items():
        if awaited and step.is_race:
            raise BadInputError(
                f'Item "{name}" has `after`, but the items of {step.id} race one another. Leave it out.'
            )
        if unknown := [each for each in awaited if each not in after and each not in earlier]:
            raise BadInputError(f'Item "{name}" comes after "{one_line(unknown[0])}", which is the id of no item.')
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        circle = " after ".join(reversed(error.args[1]))
        raise BadInputError(f"These items wait for one another: {circle}. Take one `after` out.") from None


def checked_list(step: TeamStep, items: Sequence[Item], earlier: Collection[str] = ()) -> list[Item]:
    """The items, each with an id. `earlier` are the ids of a list that they are added to."""
    most = MAX_ATTEMPTS if step.keep is Keep.BEST else MAX_ITEMS
    if (count := len(items) + len(earlier)) > most:
        raise BadInputError(f"Step {step.id} takes at most {most} items, and this makes {count}. Make fewer.")
    named = _with_ids(items, earlier)
    if too_long := [item.id for item in named if len(f"{step.id}/{item.id}/") > LONGEST_PLACE]:
        raise BadInputError(
            f"The address {step.id}/{too_long[0]} is too long. Give the items or the steps shorter ids."
        )
    if not step.is_race and (blank := [item.id for item in named if not (item.task.strip() or item.inputs)]):
        raise BadInputError(f'Item "{blank[0]}" has no task. Say what its agents are to do.')
    _refuse_bad_order(step, named, earlier)
    return named


def with_blank_inputs(step: TeamStep, item: Item) -> Item:
    """For an item that teamrun adds. It is about the whole, so it has no value for what each other item is given."""
    needed = (name for name, each in step.called.inputs.items() if each.default is None and name not in step.inputs)
    return item.model_copy(update={"inputs": dict.fromkeys(needed, "") | item.inputs})
