"""What a followed run shows between the entries of its timeline."""

import re
from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from teamrun.cli.runs import panel, watching
from teamrun.domain.activity import StepActivity
from teamrun.domain.usage import Usage

SPENT = Usage(tokens=1_234_567, cost_usd=12.5, seconds=4000)


def at_work(count, **fields):
    """A run of 200 items, and the activity of the first few."""
    items = [{"step": "build", "id": f"item-{n}", "status": "running" if n < count else "queued"} for n in range(200)]
    fields = {"kind": "tool", "doing": "Bash", "subject": "npm test", "role": "Dev", "usage": SPENT} | fields
    steps = [StepActivity(step=f"build/item-{n}/dev", **fields).model_dump() for n in range(count)]
    run = {"id": "r1", "steps": [{"id": "build"}], "itemLists": ["build"], "items": items}
    return run, {"steps": steps[::-1], "usage": SPENT.model_dump()}


def plain(lines):
    return [re.sub(r"\x1b\[[\d;]*m", "", line) for line in lines]


def test_a_row_has_the_action_and_the_figures_that_are_known():
    heading, items, first, _ = plain(panel.render(*at_work(2), 80, 24))
    assert "At work for 1:06:40 · 1.2M tokens · $12.50" in heading
    assert items.endswith("2 running, 198 queued")
    assert first.split()[1:] == ["item-0", "Dev", "Bash", "npm", "test", "1:06:40", "1.2M", "$12.50"]
    assert plain(panel.render(*at_work(1, usage=Usage()), 80, 24))[-1].split()[-2:] == ["test", "0:00"]


@pytest.mark.parametrize(("columns", "rows"), [(80, 24), (20, 9), (200, 60), (3, 3)])
@pytest.mark.parametrize("count", [0, 3, 200])
def test_no_text_overflows_the_terminal_or_acts_on_it(columns, rows, count):
    text = "[red]\x1b]0;title\x07\x1b[2J\x9b1m\r\n\t日本語" * 30
    lines = plain(panel.render(*at_work(count, doing=text, subject=text, role=text, lines=[text] * 5), columns, rows))
    assert len(lines) <= max(0, rows - panel.ROWS_SPARED)
    assert all(cell_len(line) < columns and line.isprintable() for line in lines)


def test_agents_that_do_not_fit_take_turns(monkeypatch):
    seen = set()
    for turn in range(3):
        monkeypatch.setattr(panel, "time", SimpleNamespace(monotonic=lambda turn=turn: turn * panel.PAGE_SECONDS))
        seen.update(re.findall(r"item-\d+", "".join(panel.render(*at_work(48), 80, 24))))
    assert len(seen) == 48


def test_a_pipe_gets_a_plain_line_for_each_new_action(capsys):
    run, activity = at_work(1)
    watch = watching.watch_on(SimpleNamespace(get=lambda _: activity), err=False)
    watch.seconds = 0
    for subject in ("npm test", "npm test", "npm run lint"):
        activity["steps"][0]["subject"] = subject
        watch.show(run, asking=False)
    assert [line[9:] for line in capsys.readouterr().out.splitlines()] == [
        f"· Dev (build/item-0/dev): Bash {command}" for command in ("npm test", "npm run lint")
    ]
