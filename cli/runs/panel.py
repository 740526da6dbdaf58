"""The panel under a followed run's timeline: what each step is doing. It loads `rich`, so import it late."""

import io
import time
from collections import Counter
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from teamrun.cli.client import Json
from teamrun.domain.amounts import clock, compact, dollars
from teamrun.domain.text import one_line, printable

MOST_ROWS = 30
ROWS_SPARED = 5
"""For the end of the timeline, and a question."""
PAGE_SECONDS = 4
BAR_WIDTH = 16
_DOING_WIDTH = 18
_KIND_STYLES = {"tool": "cyan bold", "thinking": "magenta", "check": "blue bold", "busy": "", "waiting": "yellow"}
_DONE = {"kept": "green", "failed": "red", "dropped": "dim"}
_ITEM_STYLES = _DONE | {"waiting": "yellow", "merging": "blue", "running": "cyan", "queued": "dim"}


def _line(*parts: str | Text | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def _figures(usage: Json) -> tuple[str, str]:
    """Tokens and cost. Each is empty while it is unknown."""
    bound, tokens, cost = "≥" * usage["partial"], usage["tokens"], usage["costUsd"]
    return "" if tokens is None else bound + compact(tokens), "" if cost is None else bound + dollars(cost, brief=True)


def _heading(usage: Json, width: int) -> Text:
    tokens, cost = _figures(usage)
    facts = [f"At work for {clock(usage['seconds'])}", tokens and f"{tokens} tokens", cost]
    words = " · ".join(filter(None, facts))
    return _line(("── ", "dim"), (words, "bold"), (f" {'─' * (width - len(words) - 4)}", "dim"))


def _item_lines(run: Json) -> Iterator[Text]:
    """One for each list that is being worked through."""
    for step in (each["id"] for each in run["steps"] if each["id"] in run["itemLists"]):
        counts = Counter(item["status"] for item in run["items"] if item["step"] == step)
        bar, words, before = Text(), [], 0
        for status, style in _ITEM_STYLES.items():
            if count := counts[status]:
                cells = round(BAR_WIDTH * (before + count) / counts.total()) - len(bar)
                bar.append(("━" if status in _DONE else "─") * cells, style)
                words.append(Text(f"{count} {status}", style))
                before += count
        yield _line((one_line(step), "bold"), " ", bar, " ", Text(", ").join(words))


def _name(step: Json) -> Text:
    """Within an item, the item's id comes first, as that tells the rows apart."""
    item = step["step"].split("/")[-2:-1]
    cycle = f" ({step['cycle']})" if step["cycle"] > 1 else ""
    role = one_line(step["role"]) + cycle
    return _line((one_line(item[0]), "bold"), " ", role) if item else _line((role, "bold"))


def _in_order(run: Json, steps: list[Json]) -> list[Json]:
    """That of the items' list, so that an item keeps its row from one step to the next."""
    ranks = {f"{item['step']}/{item['id']}": rank for rank, item in enumerate(run["items"])}
    return sorted(steps, key=lambda step: ranks.get(step["step"].rpartition("/")[0], -1))


def _rows(steps: list[Json], room: int, width: int) -> Iterator[RenderableType]:
    """Running checks share the rows that the steps leave. With none left, a check's last line replaces its command."""
    printing = [step for step in steps if step["lines"]]
    lines_each = (room - len(steps)) // max(len(printing), 1)
    figures = [(clock(step["usage"]["seconds"]), *_figures(step["usage"])) for step in steps]
    widths = [max(map(len, column)) for column in zip(*figures, strict=True)]
    name_width = min(max(_name(step).cell_len for step in steps), width * 3 // 10)
    frame = Spinner("dots").frames[int(time.monotonic()) % 10]
    for step, own in zip(steps, figures, strict=True):
        style = _KIND_STYLES[step["kind"]]
        doing = Text(one_line(step["doing"]), style)
        doing.truncate(_DOING_WIDTH, overflow="ellipsis")
        subject = step["lines"][-1] if step["lines"] and not lines_each else step["subject"]
        row = Table.grid(Column(width=1), Column(width=name_width), Column(ratio=1), "", padding=(0, 1), expand=True)
        row.add_row(
            Text("·" if step["kind"] == "waiting" else frame, style),
            _name(step),
            _line(doing, " ", (one_line(subject), "" if step["kind"] in {"tool", "check"} else "dim")),
            _line(("  ".join(text.rjust(wide) for text, wide in zip(own, widths, strict=True) if wide), "dim")),
        )
        yield row
        for line in step["lines"][-lines_each:] if lines_each else ():
            yield _line(("  │ " + " ".join(printable(line).expandtabs().splitlines()), "dim"))


def _step_lines(steps: list[Json], room: int, width: int) -> Iterator[RenderableType]:
    """Where they do not fit, those at work take turns, and those that wait are only counted."""
    if len(steps) <= room:
        yield from _rows(steps, room, width) if steps else ()
        return
    at_work = [step for step in steps if step["kind"] != "waiting"]
    waiting = Counter(step["doing"].lower() for step in steps if step["kind"] == "waiting")
    pages = max(1, -(-len(at_work) // (room - 1)))
    page, size = int(time.monotonic() // PAGE_SECONDS) % pages, -(-len(at_work) // pages)
    shown = at_work[page * size : (page + 1) * size]
    yield from _rows(shown, room - 1, width) if shown else ()
    words = [f"{page * size + 1} to {page * size + len(shown)} of {len(at_work)} at work"] * (pages > 1)
    yield _line(("  " + ", ".join([*words, *(f"{doing}: {count}" for doing, count in waiting.items())]), "dim"))


def render(run: Json, activity: Json, columns: int, rows: int) -> list[str]:
    """Lines with colours. None reaches the last column, so that none wraps."""
    width, room = columns - 1, min(rows - ROWS_SPARED, MOST_ROWS)
    head = [_heading(activity["usage"], width), *list(_item_lines(run))[: room // 4]]
    if room - len(head) <= 1:
        return []
    drawn = io.StringIO()
    console = Console(file=drawn, force_terminal=True, color_system="standard", width=width, height=rows)
    for part in (*head, *_step_lines(_in_order(run, activity["steps"]), room - len(head), width)):
        console.print(part, no_wrap=True, overflow="ellipsis")
    return drawn.getvalue().split("\n")[:-1]
