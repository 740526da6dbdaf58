"""What the forms of a run send, and where they leave a person."""

import re
from pathlib import Path

from playwright.sync_api import expect

from teamrun.cli.runs.controls import COMMANDS
from tests.page.browser import button, dialog, expect_status, field, menu
from tests.support.product import chain, step, team, until
from tests.support.runs import save_team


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


def test_a_team_is_tried_rehearsed_and_run_to_its_finish(page, product, project):
    check = "test -e slow && exec sleep 600; echo no luck; false"
    edges = [("start", "dev"), ("dev", "dev", {"again": True}), ("dev", "end")]
    save_team(project, team([step("dev", check={"command": check, "advisory": True})], edges))
    page.goto("/teams/project/ours")

    menu(page, "More", "Try the checks")
    button(page, "Try").click()
    expect(dialog(page).get_by_role("region", name="dev")).to_contain_text(
        re.compile("failed.*false.no luck", re.DOTALL)
    )
    (project / "slow").touch()
    button(page, "Try").click()
    until(lambda: product.processes("trial"), "the check to start")
    page.keyboard.press("Escape")
    until(lambda: not product.processes("trial"), "the check to end with its dialog")
    (project / "slow").unlink()

    button(page, "Rehearse").click()
    for _ in range(2):
        button(page, "Add outcome").click()
    button(page, "Play").click()
    expect(page.get_by_role("complementary").get_by_role("status")).to_have_text("It reached an end.dev → dev")
    assert product.get("/api/runs") == []
    assert not list(product.home.scratch.glob("*/.rehearsal"))
    page.keyboard.press("Escape")

    button(page, "Run").click()
    field(dialog(page), "At the end").select_option("finish")
    button(page, "Start").click()
    expect_status(page, "finished")


def test_a_paused_run_that_cannot_be_finished_offers_no_finish(page, product, project):
    run = product.start(chain({"id": "ask", "kind": "wait"}), project)
    run.steer("pause")
    page.goto(f"/runs/{run.id}")
    button(page, "Controls").click()
    expect(page.get_by_role("menuitem", name="Resume")).to_be_visible()
    expect(page.get_by_role("menuitem", name="Finish", exact=True)).to_have_count(0)
