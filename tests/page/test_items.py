"""A run that splits its work, and its team on the canvas."""

import json
import re

from playwright.sync_api import expect

from tests.page.browser import added_lines, button, card, dialog, field, serious_violations, tab
from tests.page.raw_text import raw_text_on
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
    page.get_by_role("link", name="Compare").click()
    expect(added_lines(page)).to_have_text(["Quick", "Steady"])
    button(page, "Take this…").click()
    expect(dialog(page)).to_contain_text("app.txt")
    expect(dialog(page)).not_to_contain_text("Developer")
    button(page, "Take it").click()
    expect(page.locator(".attempt .pill")).to_have_text(["Not taken", "Taken"])
    assert serious_violations(page) == []
    assert (project / "app.txt").read_text() == "Steady\n"


def test_a_long_list_is_followed_and_its_items_are_retried_dropped_and_added(page, product, project, tmp_path):
    mended, green = tmp_path / "mended", tmp_path / "green"
    work = f"""case "$TEAMRUN_ITEM_TASK" in
        Quick*) touch "$TEAMRUN_ITEM_TASK";;
        Shaky) test -e {mended} && touch shaky;;
        *) sleep 600;;
    esac"""
    split = {
        "id": "build",
        "kind": "team",
        "team": chain({"id": "work", "kind": "command", "run": work}),
        "each": "plan",
        "review": True,
        "check": f"until test -e {green}; do sleep 0.1; done",
    }
    plan = {"id": "plan", "kind": "command", "run": "printf 'Quick 1\\nQuick 2\\nSlow\\n'; seq -f 'Module %g' 198"}
    run = product.start(chain(plan, split), project)

    def item(name):
        return page.locator(".item").filter(has=page.locator("summary b").get_by_text(name, exact=True))

    page.goto(f"/runs/{run.id}")
    button(page, "Edit the list…").click()
    page.get_by_role("group", name="Item 3", exact=True).get_by_role("button").click()
    field(page, "Task").fill("Shaky")
    field(page, "Id").fill("shaky")
    page.get_by_role("group", name="Item 201").get_by_role("button").click()
    button(page, "Remove the item").click()
    button(page, "Save the list").click()
    expect(button(page, "Queued 200")).to_be_visible()
    assert page.locator(".item").count() < 50
    button(page, "Resume").click()

    expect(page.get_by_role("region", name="Merge queue")).to_contain_text(re.compile(r"Checking \d: quick-"))
    expect(button(page, "Merging 2")).to_be_visible()
    button(page, "Needs you 1").click()
    item("shaky").locator("summary").click()
    expect(button(item("shaky"), "Open the failed check")).to_be_visible()
    assert serious_violations(page) + raw_text_on(page) == []
    for file in (mended, green):
        file.touch()
    button(page, "Retry…").click()
    button(dialog(page), "Retry").click()
    expect(item("shaky")).to_contain_text("Queued")
    expect(button(page, "Running 4")).to_be_visible()

    page.locator('.item-map [title^="module-197:"]').click()
    expect(item("module-197")).to_be_in_viewport()
    page.locator('.item-map [title^="module-1:"]').click()
    button(page, "Drop…").click()
    button(dialog(page), "Drop").click()
    expect(item("module-1")).to_contain_text("A person dropped it.")
    expect(button(page, "Kept 3")).to_be_visible()
    assert (project / "shaky").exists()

    button(page, "Add items…").click()
    field(page, "Task").fill("One more thing")
    assert serious_violations(page) == []
    button(dialog(page), "Add").click()
    field(page, "Search the items").fill("more thing")
    expect(page.locator(".item")).to_have_text([re.compile("Queued.*One more thing")])
    assert len(run.get("items")) == 201
