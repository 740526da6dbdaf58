"""Tools for the items of a run that splits its work."""

from typing import Literal

from pydantic import Field

from teamrun.cli.client import Json, run_path
from teamrun.cli.management.call import Call
from teamrun.cli.management.runs import NamedRun, shown
from teamrun.cli.runs.items import address_of, item_named, list_named
from teamrun.domain.errors import TeamrunError
from teamrun.domain.run.events import MAX_ANSWER
from teamrun.domain.team import Item
from teamrun.domain.team_parts import MAX_ADDRESS, MAX_LISTED
from teamrun.domain.text import shorten

ITEMS_PER_PAGE = 100
TEXT_SHOWN = 200


class ListItems(NamedRun):
    offset: int = Field(default=0, ge=0)


class SteerItem(NamedRun):
    item: str = Field(max_length=MAX_ADDRESS)
    """Its id, or STEP/ID."""
    action: Literal["retry", "drop", "take"]
    reason: str = Field(default="", max_length=MAX_ANSWER)
    """For a retry: what to do differently."""


class AddItems(NamedRun):
    items: list[Item] = Field(max_length=MAX_LISTED)
    step: str | None = Field(default=None, max_length=MAX_ADDRESS)
    """Whose list, where several steps have items."""
    replace: bool = False
    """Replace a list that waits to be reviewed. Only the user can then start it."""


def _of_another(call: Call, named: NamedRun) -> Json:
    """An agent that could drop or take the items of its own run could turn their failure into a pass."""
    run = call.client.get(run_path(named.run))
    if run["id"] == call.caller.run:
        raise TeamrunError("You are part of that run, so its items are for the user to steer. Say what you need.")
    return run


def team_list_items(call: Call, wanted: ListItems) -> Json:
    """A run's items with their status, 100 at a time."""
    items = call.client.get(run_path(wanted.run, "items"))
    page = [
        {"item": address_of(item), "status": item["status"], "after": item["after"], "controls": item["controls"]}
        | {key: shorten(item[key], TEXT_SHOWN) for key in ("task", "note")}
        for item in items[wanted.offset : wanted.offset + ITEMS_PER_PAGE]
    ]
    return {"total": len(items), "items": page}


def team_steer_item(call: Call, wanted: SteerItem) -> Json:
    """Start an item over, go on without it, or merge its work as it is. In a race, `take` undoes the winner's work."""
    run = _of_another(call, wanted)["id"]
    item = item_named(call.client.get(run_path(run, "items")), wanted.item)
    control = {"step": address_of(item), "text": wanted.reason}
    return shown(call.client.post(run_path(run, f"{wanted.action}-item"), control), "message")


def team_add_items(call: Call, wanted: AddItems) -> Json:
    """Add items to a run's list. If the run has gone on from that step, it goes back there."""
    run = _of_another(call, wanted)
    new = {"step": list_named(run, wanted.step), "items": [item.model_dump() for item in wanted.items]}
    return shown(call.client.post(run_path(run["id"], "set-items" if wanted.replace else "add-items"), new), "message")


TOOLS = [team_list_items, team_steer_item, team_add_items]
