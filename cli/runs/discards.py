"""Showing what a rewind, a restore or an undo would discard, and asking first."""

from typing import Any

import click

from teamrun.cli.client import Client, Json, run_path
from teamrun.cli.output import emit, say
from teamrun.cli.runs.follow import has_terminal

DISCARD_OPTIONS = (
    click.Option(["--yes"], is_flag=True, help="Do not ask."),
    click.Option(["--dry-run"], is_flag=True, help="Only list what it would discard."),
)


def _in_words(discards: Json) -> str:
    sections = {
        "It undoes these steps:": discards["steps"],
        "It discards these changes:": [f"{change['status']} {change['path']}" for change in discards["files"]],
        "It takes these commits off the branch:": discards["commits"],
        "These are too large for a checkpoint, and stay as they are:": discards["large"],
    }
    parts = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    return "\n".join([*parts, *([] if discards["files"] else ["No file would change."]), *discards["notes"]])


def agrees_to_discard(client: Client, run: str, action: str, fields: dict[str, Any], *, as_json: bool) -> bool:
    """Takes `DISCARD_OPTIONS` out of `fields`. Only a terminal is asked."""
    yes, dry_run = fields.pop("yes"), fields.pop("dry_run")
    if not dry_run and (yes or not has_terminal()):
        return True
    discards = client.get(run_path(run, "discards"), action=action, step=fields.get("step"), cycle=fields.get("cycle"))
    if dry_run:
        emit(discards, as_json, lambda: say(_in_words(discards)))
        return False
    say(_in_words(discards), err=True)
    return click.confirm(f"{action.capitalize()}?", abort=True, err=True)
