"""What the forms of a run send, and where they leave a person."""

import re
from pathlib import Path

from playwright.sync_api import expect

from teamrun.cli.steering import COMMANDS
from tests.page.browser import button, dialog, expect_status, field, menu
from tests.support.product import chain


def test_every_steering_command_is_a_control():
    source = (Path(__file__).parents[2] / "ui/src/runs/controls.tsx").read_text()
    controls = set(re.findall(r'^  "?([a-z-]+)"?: \{', source.partition("const CONTROLS")[2], re.MULTILINE))
    assert {command.name for command in COMMANDS} - controls == {"answer"}  # which has a form of its own


def test_a_run_is_given_a_budget_approved_and_dismissed(page, product, project):
    run = product.start(chain({"id": "ship", "kind": "wait", "question": "Ship it?", "approval": True}), project)
    page.goto(f"/runs/{run.id}")
    link = page.get_by_role("link", name="Open in Temporal")
    expect(link).to_have_attribute("href", f"/temporal/namespaces/default/workflows/{run.get()['workflowId']}")
    menu(page, "Controls", "Budget")
    field(page, "Tokens").press_sequentially("2,000")
    button(page, "Set the budget").click()
    assert run.until(lambda now: now["budget"])["budget"]["tokens"] == 2000

    field(page, "Yes, go on").check()
    button(page, "Answer").click()
    expect_status(page, "awaiting-finalization")
    menu(page, "Controls", "Dismiss")
    button(dialog(page), "Dismiss").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Runs")

    button(page, "New run").click()
    field(page, "Task").fill("Greet")
    button(page, "Full screen").click()
    expect(field(dialog(page), "Task")).to_be_focused()
    page.keyboard.type(" me")
    page.keyboard.press("Escape")
    expect(field(page, "Task")).to_have_value("Greet me")
