"""Teams that call teams, and their lists of items."""

import json
from contextlib import suppress

from hypothesis import example
from hypothesis import strategies as st

from teamrun.activities.checks import printed_lines
from teamrun.domain import worst_case
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.items import checked_list
from teamrun.domain.model import read_arguments
from teamrun.domain.report import Report
from teamrun.domain.run.state import outline
from teamrun.domain.team import Item, Team, TeamStep
from tests.campaigns.fuzz.campaign import altered, any_json, fuzz, soup
from tests.campaigns.fuzz.samples import ITEMS, SPLIT
from tests.campaigns.fuzz.test_files import read_team
from tests.support.runs import SUMMARY

KEYS = ("id", "kind", "team", "each", "inputs", "keep", "judge", "after", "task", "run", "onEnd", "review", "nodes")
ODD = any_json("list", "qa", "a", "b", "judge", "first", "none", "command", "pr", "a/b", "{{inputs.x}}", *KEYS)
BUILD = next(node for node in Team.model_validate(SPLIT).nodes if node.id == "build")


def test_the_sample_is_sound():
    assert not read_team(json.dumps(SPLIT), "split.json").errors


@fuzz(altered(SPLIT, ODD, KEYS), count=5)
def test_any_value_in_a_team_that_splits_gives_findings_or_a_team_that_can_start(data):
    found = read_team(json.dumps(data), "split.json")
    calls = [node for node in found.team.every_node() if isinstance(node, TeamStep)] if found.team else []
    if found.errors or any(isinstance(step.team, str) for step in calls):  # a name is for the library to look up
        return
    assert Team.model_validate_json(found.team.model_dump_json()).model_dump() == found.team.model_dump()
    assert worst_case.most_steps(outline(found.team)) >= 0
    for step in (step for step in calls if isinstance(step.each, list)):
        assert_can_be_worked_through(checked_list(step, step.each))


def assert_can_be_worked_through(items):
    assert len({item.id.casefold() for item in items}) == len(items)
    assert all(item.id.isascii() and item.id.replace("-", "").replace("_", "").isalnum() for item in items)
    merged = set()
    for _ in items:
        merged |= {item.id for item in items if merged.issuperset(item.after)}
    assert len(merged) == len(items)


@fuzz(altered(ITEMS, ODD, KEYS), count=10)
def test_an_agents_items_are_refused_or_can_be_worked_through(value):
    with suppress(BadInputError):
        items = read_arguments(Report, {"featureSummary": SUMMARY, "items": value}).items or []
        assert_can_be_worked_through(checked_list(BUILD, items))


LINES = soup("\n", "\r\n", "\0", " ", "\t", "a", "A", "a-2", "-", "../", "İ", "\x1b[1m", "x" * 30).map(str.encode)


def items_printed(folder, output):
    (folder / "list.out").write_bytes(output)
    return [Item(task=line) for line in printed_lines(folder / "list.log")]


def test_any_output_gives_items_or_is_refused(tmp_path):
    @fuzz(LINES | st.binary(), count=10)
    @example(b"x" * 150_000)
    def check(output):
        with suppress(TeamrunError):
            assert_can_be_worked_through(checked_list(BUILD, items_printed(tmp_path, output)))

    check()


def test_each_line_is_one_item_however_it_ends(tmp_path):
    names = st.lists(st.text("aA/. é-", min_size=1).map(str.strip).filter(bool))

    @fuzz(names, st.sampled_from(["\n", "\r\n", "\n\n", "\0"]), st.sampled_from(["utf-8", "utf-8-sig"]), count=10)
    def check(lines, ending, encoding):
        items = checked_list(BUILD, items_printed(tmp_path, ending.join(lines).encode(encoding)))
        assert [item.task for item in items] == lines

    check()
