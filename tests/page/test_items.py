"""A run that splits its work, and its team on the canvas."""

import json
import re

from playwright.sync_api import expect

from tests.page.browser import button, card, dialog, field, serious_violations, tab
from tests.support.product import chain, step
from tests.support.runs import save_team


def test_a_list_is_edited_and_an_attempt_is_taken_in_place_of_the_winner(page, project):
    attempt = chain(step("dev", {"run": 'echo "$TEAMRUN_ITEM_TASK" > app.txt'}, role="Developer"))
    listing = {"id": "list", "kind": "command", "run": 'echo "$TEAMRUN_INPUT_FIRST"; echo Slow'}
    judge = {"provider": "scripted"}
    race = {
        "id": "race",
        "kind": "team",
        "team": attempt,
        "each": "list",
        "keep": "best",
        "judge": judge,
        "review": True,
    }
    file = save_team(project, chain(listing, race, inputs={"first": {"description": "The first way to try"}}))

    page.goto("/teams/project/ours")
    expect(card(page, "race")).to_contain_text("Each item · keeps best")
    card(page, "list").click()
    field(page, "Id").fill("ways")
    page.keyboard.press("Enter")
    written = file.read_text()
    with page.expect_response(lambda response: response.request.method == "PUT"):
        button(page, "Save").click()
    assert json.loads(file.read_text())["nodes"] == json.loads(written.replace('"list"', '"ways"'))["nodes"]

    button(page, "Run").click()
    button(dialog(page), "Start").click()
    expect(dialog(page)).to_contain_text("This team needs a value here.")
    field(page, "first").fill("Quick")
    button(dialog(page), "Start").click()
    button(page, "Edit the list…").click()
    page.get_by_role("group", name="Item 2").get_by_role("button").click()
    field(page, "Task").fill("Steady")
    button(page, "Save the list").click()
    expect(page.locator(".item").last).to_contain_text("Steady")
    button(page, "Resume").click()

    expect(page.locator(".item").last).to_contain_text(re.compile("Dropped.*The work of quick was taken"))
    page.locator(".item > summary").last.click()
    page.get_by_role("link", name="Its work").wait_for()
    assert serious_violations(page) == []
    page.get_by_role("link", name="Console of Developer").click()
    expect(page.locator(".xterm-rows")).to_contain_text("team_complete_step")
    tab(page, "Items")
    page.locator(".item > summary").last.click()
    button(page, "Take its work…").click()
    expect(dialog(page)).to_contain_text("app.txt")
    expect(dialog(page)).not_to_contain_text("Developer")
    button(page, "Take it").click()
    expect(page.locator(".item").last).to_contain_text("Kept")
    page.get_by_role("link", name="Its work").click()
    expect(page.locator(".diff")).to_contain_text("+Steady")
    assert (project / "app.txt").read_text() == "Steady\n"
