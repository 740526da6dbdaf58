"""`teamrun items`: looking at a run's items, and steering them."""

from collections.abc import Callable
from typing import Any

import click

from teamrun.cli.client import Client, Json, run_path
from teamrun.cli.output import emit, json_option, say, table
from teamrun.cli.runs.controls import refuse_own_run, show_steered
from teamrun.cli.runs.discards import agrees_to_discard
from teamrun.cli.runs.follow import has_terminal
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.domain.suggestions import suggest
from teamrun.domain.text import one_line, shorten

TASK_SHOWN = 60
NOTE_SHOWN = 80
_WRITTEN = ("id", "task", "after", "inputs", "provider", "model")
_DEEDS = ("retry", "drop", "take", "add", "set", "edit")


def address_of(item: Json) -> str:
    return f"{item['step']}/{item['id']}"


def item_named(items: list[Json], name: str) -> Json:
    """By its address, or by an id that only one list has."""
    found = [item for item in items if name in {address_of(item), item["id"]}]
    if not found:
        raise NotFoundError(f"The run has no item {name!r}. {suggest(name, (item['id'] for item in items))}")
    if found[1:]:
        raise BadInputError(f"Several lists have the item {name!r}. Name one of {', '.join(map(address_of, found))}.")
    return found[0]


def list_named(run: Json, step: str | None) -> str:
    lists: list[str] = run["itemLists"]
    if not (step or lists):
        raise TeamrunError(f"Run {run['id']} has come to no step with items.")
    if not step and lists[1:]:
        raise BadInputError(f"Several steps have items. Name one as the step: {', '.join(lists)}.")
    return step or lists[0]


def _where(run: Json, item: Json) -> str:
    inside = f"{address_of(item)}/"
    stalls = [stall["reason"] for stall in run["stalls"] if (stall["step"] or "").startswith(inside)]
    steps = [step["id"].removeprefix(inside) for step in run["steps"] if step["id"].startswith(inside)]
    at = ", ".join(steps) + "".join(f" ({reason})" for reason in stalls[:1])
    return str(item["note"] or (at if item["status"] in {"running", "waiting"} else ""))


def _show(run: Json, items: list[Json]) -> None:
    if not items:
        say(f"Run {run['id']} has no items.")
        return
    rows = [
        [
            address_of(item),
            item["status"],
            shorten(one_line(item["task"]), TASK_SHOWN),
            shorten(one_line(_where(run, item)), NOTE_SHOWN),
        ]
        for item in items
    ]
    table(["ITEM", "STATUS", "TASK", "NOW"], rows)
    offered = {"retry-item": "--retry ITEM", "drop-item": "--drop ITEM", "take-item": "--take ITEM"}
    offered |= {"add-items": "--add TASK", "set-items": "--edit"}
    options = ", ".join(option for control, option in offered.items() if control in run["controls"])
    steering = f" `teamrun items {run['id']}` takes {options}." if options else ""
    say(f"`teamrun diff {run['id']} {address_of(items[0])}` shows an item's work.{steering}", "dim")


def _read(text: str) -> list[Any]:
    from teamrun.store.teams.parsing import ParseError, parse

    try:
        is_bare = text.lstrip().startswith("[")
        items = parse(f'{{"items": {text}}}' if is_bare else text).data.get("items")
    except ParseError as error:
        raise BadInputError(f"The list cannot be read. Line {error.finding.line}: {error.finding.message}") from None
    if not isinstance(items, list):
        raise BadInputError("Give a JSON list of items, or YAML with the list under `items`.")
    # What `--json` prints can be given back.
    return [
        {k: v for k, v in item.items() if k in _WRITTEN or "status" not in item} if isinstance(item, dict) else item
        for item in items
    ]


def _edit(run: Json, items: list[Json], send: Callable[[str], Json]) -> Json:
    """A list that is refused comes back to the editor, so that a slip loses nothing."""
    from teamrun.store.teams.values import dump_yaml, styled

    if "set-items" not in run["controls"]:
        raise TeamrunError("A list can be edited only while it waits to be reviewed. Use --add and --drop instead.")
    if not has_terminal():
        raise BadInputError("--edit needs a terminal. Give the new list with --set FILE.")
    written = [{key: item[key] for key in _WRITTEN if item[key]} for item in items if item["status"] != "dropped"]
    text = dump_yaml(styled({"items": written}, ""))
    while (saved := click.edit(text, extension=".yaml")) is not None:
        try:
            return send(text := saved)
        except BadInputError as error:
            say(str(error), "red", err=True)
            click.confirm("Edit it again?", default=True, abort=True, err=True)
    raise TeamrunError("The file was not saved, so the list stays as it is.")


def _steer_one(client: Client, run: Json, item: Json, deed: str, options: dict[str, Any]) -> Json:
    if deed == "take" and item["inPlaceOf"]:
        way = {"step": item["step"], "yes": options["yes"], "dry_run": False}
        agrees_to_discard(client, run["id"], "take", way, as_json=False)
    return client.post(run_path(run["id"], f"{deed}-item"), {"step": address_of(item), "text": options["reason"]})


def _steer_list(client: Client, run: Json, items: list[Json], options: dict[str, Any]) -> Json:
    step, given = list_named(run, options["step"]), options["set"]
    if options["add"]:
        added = [{"task": task, "after": list(options["after"])} for task in options["add"]]
        return client.post(run_path(run["id"], "add-items"), {"step": step, "items": added})

    def send(text: str) -> Json:
        return client.post(run_path(run["id"], "set-items"), {"step": step, "items": _read(text)})

    return send(given.read()) if given else _edit(run, [item for item in items if item["step"] == step], send)


@click.command()
@click.argument("run")
@click.option("--retry", metavar="ITEM", help="Start it over, from the run's files as they are now.")
@click.option("--reason", default="", help="With --retry: what to do differently.")
@click.option("--drop", metavar="ITEM", help="Go on without it. Its work stays saved.")
@click.option("--take", metavar="ITEM", help="Merge its work as it is; in a race, in place of the winner's.")
@click.option("--yes", is_flag=True, help="With --take: do not ask before the winner's work is taken out.")
@click.option("--add", metavar="TASK", multiple=True, help="Add an item. May be repeated.")
@click.option("--after", metavar="ID", multiple=True, help="With --add: start once that item is merged.")
@click.option("--edit", is_flag=True, help="Edit a list that waits to be reviewed, in your editor.")
@click.option("--set", type=click.File(encoding="utf-8-sig", errors="replace"), help="Replace such a list from a file.")
@click.option("--step", help="Whose list, where several steps have items.")
@json_option
def items(run: str, *, as_json: bool, **options: Any) -> None:  # noqa: ANN401
    """List the items of RUN, or steer one. ITEM is an id, or STEP/ID."""
    deeds = [deed for deed in _DEEDS if options[deed] not in (None, (), False)]
    if deeds[1:]:
        raise BadInputError(f"--{deeds[0]} and --{deeds[1]} are two things to do. Give one at a time.")
    for option, deed in {"reason": "retry", "after": "add"}.items():
        if options[option] and deeds != [deed]:
            raise BadInputError(f"--{option} goes with --{deed}.")
    client = Client()
    found, listed = client.get(run_path(run)), client.get(run_path(run, "items"))
    if options["step"]:
        listed = [item for item in listed if item["step"] == options["step"]]
    if not deeds:
        emit(listed, as_json, lambda: _show(found, listed))
        return
    refuse_own_run(run, f"items --{(deed := deeds[0])}")
    if deed in {"retry", "drop", "take"}:
        steered = _steer_one(client, found, item_named(listed, options[deed]), deed, options)
    else:
        steered = _steer_list(client, found, listed, options)
    emit(steered, as_json, lambda: show_steered(steered))
