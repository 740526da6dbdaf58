"""How commands print: for a person, or as one JSON value."""

import json
import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import click

from teamrun.domain.text import one_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else.")


def emit(value: object, as_json: bool, render: Callable[[], None]) -> None:  # noqa: FBT001 - the option's own value
    if as_json:
        click.echo(json.dumps(value, indent=2))
    else:
        render()


def paint(text: str, style: str) -> str:
    """`style` holds a colour, `bold`, `dim`, or several of them."""
    words = style.split()
    colours = (word for word in words if word not in {"bold", "dim"})
    colour = None if os.environ.get("NO_COLOR") else next(colours, None)
    plain = printable(text)
    return click.style(plain, fg=colour, bold="bold" in words or None, dim="dim" in words or None) if words else plain


def say(text: str, style: str = "", *, err: bool = False) -> None:
    click.echo(paint(text, style), err=err)


def _width(text: str) -> int:
    """In a terminal's columns."""
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text if not unicodedata.combining(each))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(headers, *cells, strict=True)]
    for row, style in [(headers, "bold"), *((row, "") for row in cells)]:
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        say("  ".join(padded).rstrip(), style)
