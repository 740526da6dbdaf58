"""Whatever is typed into whichever field, what is stored is what was shown, and nothing else in the file changes.

Each edit is made up as a value first and then spelled, so the page's own reading of texts is not what judges it.
"""

import json
import os
import random
import re
import tomllib
from functools import reduce
from operator import getitem

import pytest
from playwright.sync_api import expect

from tests.page import forms
from tests.page.browser import button

SEED = int(os.environ.get("FUZZ_SEED", "1"))
TEXTS = ["no", "007", "1e3", "null", "a: b", "# c", "it's", 'say "hi"', "C:\\new", "é 字", " pad ", "[x]", "- y", "~"]
UNREADABLE = {
    "whole": ["2.5", "90m", "1,23", "1e2", "-1", "two"],
    "tokens": ["500.000", "500,00", "1.2345k", "0"],
    "money": ["2,50", "1,500", "2.5.1", "3 euros", "0"],
    "seconds": ["90", "1h30", "1:30", "5 months"],
    "hours": ["24", "1,5h", "400d"],
    "json": ["{", "[1]"],
}


@pytest.fixture
def page(blank_page):
    return blank_page


def a_time(rng):
    hours, minutes = rng.randint(1, 9), rng.randint(1, 59)
    spellings = [f"{hours}h{minutes}m", f"{hours} hours {minutes} min", f"{hours * 60 + minutes}M"]
    return rng.choice(spellings), hours * 3600 + minutes * 60


def made_up(kind, rng):
    """A text, and the value that it stands for."""
    count, cents, text = rng.randint(1, 30), rng.randint(1, 9999), rng.choice(TEXTS)
    time, seconds = a_time(rng)
    return {
        "text": (text, text),
        "whole": (rng.choice([f"{count}", f" {count} "]), count),
        "tokens": (rng.choice([f"{cents * 1000:,}", f"{cents}k", f"{cents / 1000}M", f"{cents}000"]), cents * 1000),
        "money": (rng.choice([f"{cents / 100}", f"${cents / 100:.2f}"]), cents / 100),
        "seconds": (time, seconds),
        "hours": (time, seconds / 3600),
        "json": (json.dumps({"text": text}), {"text": text}),
    }[kind]


def type_with_slips(control, text, rng):
    """Over what is there, with a wrong key on the way: 2.5, Backspace, 7."""
    cut, keyboard = rng.randint(0, len(text)), control.page.keyboard
    control.press("ControlOrMeta+a")
    keyboard.type(text[:cut] + rng.choice("5.,m"))
    keyboard.press("Backspace")
    keyboard.type(text[cut:])
    expect(control).to_have_value(text)


def edit(page, path, old, rng):
    """Edits a field in the way of its kind, and returns the value that it then shows."""
    place, control = forms.place(page, path), forms.control(page, path)
    match kind := place.get_attribute("data-kind"):
        case "switch":
            control.set_checked(checked := not control.is_checked(), force=True)
            return checked
        case "choice":
            others = control.evaluate("(it) => [...it.options].filter(o => !o.selected && o.value).map(o => o.value)")
            return control.select_option(rng.choice(others))[0]
        case "list":
            place.get_by_role("button", name="Add").click()
            page.keyboard.type(str(port := rng.randint(1024, 65535)))
            place.get_by_role("button", name="Remove").first.click()
            return [*old[1:], port]
        case "named":
            place.get_by_role("button", name="Add").last.click()
            page.keyboard.type(name := f"input{rng.randint(0, 99)}")
            return old | {name: {"description": "", "default": None}}
        case "pairs" | "flags":
            return add_pair(place, kind, old, rng)
    if kind in UNREADABLE:
        type_with_slips(control, rng.choice(UNREADABLE[kind]), rng)
        control.blur()
        expect(control).to_have_attribute("aria-invalid", "true")
    text, value = made_up(kind, rng)
    type_with_slips(control, text, rng)
    return value


def add_pair(place, kind, old, rng):
    name, (text, value) = f"N{rng.randint(0, 99)}", made_up("text", rng)
    if kind == "flags":
        text, value = rng.choice([("false", False), ("2.5", 2.5), ('"7"', "7"), ('"ok"', "ok"), ("1.50", "1.50")])
    place.get_by_role("button", name="Add").click()
    type_with_slips(place.get_by_label("Name of").last, name, rng)
    type_with_slips(place.get_by_label("Value of").last, text, rng)
    return [*old, {"flag": name, "equals": value}] if kind == "flags" else old | {name: value}


def edit_all(page, paths, expected, rng):
    for path in rng.sample(paths, len(paths)):
        *above, key = (int(part) if part.isdigit() else part for part in path.split("."))
        holder = reduce(getitem, above, expected)
        holder[key] = edit(page, path, holder[key] if isinstance(holder, list) else holder.get(key), rng)


def comments(file):
    return [found for found in re.findall(r"(?m)(?:^| )(# [a-z ]+)$", file.read_text()) if found not in TEXTS]


@pytest.fixture
def team_file(product, project):
    return forms.furnish(product, project)


SETTINGS = {
    "General": ["maxAgents", "setup", "autoCommit", "provider", "check.budgetSeconds", "check.command"]
    + [f"quotas.0.{key}" for key in ("hours", "tokens", "costUsd")],
    "Sandbox": ["sandbox.ports", "sandbox.unconfinedChecks"],
    "Agent CLIs": ["accounts.work.env", "providers.acme.command.1", "providers.acme.tools"],
}


@pytest.mark.usefixtures("team_file")
def test_settings_hold_what_was_typed_and_what_was_written_meanwhile(page, product):
    rng, file = random.Random(SEED), product.home.settings
    expected, written = tomllib.loads(forms.SETTINGS), comments(file)
    page.goto("/settings")
    for turn, (name, paths) in enumerate(SETTINGS.items()):
        forms.open_tab(page, name)
        edit_all(page, paths, expected, rng)
        address = f"ntfys://ntfy.example.com/by-hand-{turn}"
        file.write_text(file.read_text().replace("notify = [\n", f'notify = [\n  "{address}",\n'))
        expected["notify"].insert(0, address)
        button(page, "Save").click()
        # The page may not have heard of the hand edit yet. It then shows both edits, and asks again.
        expect(page.locator(".settings-bar:not([data-unsaved]), .settings-bar [role=alert]")).to_be_visible()
        if page.get_by_text("The file was changed just now").count():
            forms.save_settings(page)
        assert tomllib.loads(file.read_text()) == expected
        assert comments(file) == written


TEAM = {
    None: ["description", "maxCycles", "needsTask", "mode", "inputs", "budget.costUsd", "budget.time", "budget.tokens"],
    "dev": [f"nodes.1.{key}" for key in ("instructions", "env", "check.command", "script.0.calls.0.arguments")],
    "docs": ["nodes.2.run.silenceSeconds"],
    "race": [f"nodes.3.{key}" for key in ("parallel", "review", "onFailure", "each.1.task")],
    "ask": ["nodes.4.question"],
    forms.WIRE: ["edges.5.when", "edges.5.match"],
}


def test_a_team_holds_what_was_typed(page, product, project, team_file):
    def stored():
        return product.get("/api/teams/project/every", project=str(project))["team"]

    rng, expected, written = random.Random(SEED), stored(), comments(team_file)
    page.goto("/teams/project/every")
    for part, paths in TEAM.items():
        forms.select(page, part)
        edit_all(page, paths, expected, rng)
        expect(page.locator(".panel [aria-invalid=true]")).to_have_count(0)
        button(page, "Save").click()
        expect(page.get_by_text("Saved", exact=True)).to_be_visible()
        assert stored() == expected
        assert comments(team_file) == written

    forms.select(page, None)
    type_with_slips(forms.control(page, "budget.tokens"), "500,00", rng)
    expect(page.get_by_text("Unsaved", exact=True)).to_be_visible()
    forms.control(page, "description").fill("Held back")
    button(page, "Save").click()
    expect(forms.place(page, "budget.tokens")).to_contain_text("Write a whole number")
    assert stored() == expected
    forms.select(page, "dev")
    forms.select(page, None)
    expect(forms.control(page, "budget.tokens")).to_have_value(f"{expected['budget']['tokens']:,}")
