"""Text stays text, and no edit is lost."""

import json

from playwright.sync_api import expect

from tests.integration.backlog.helpers import save_team
from tests.page.browser import button, card, dialog, field, go, row, tab
from tests.support.product import chain, step

MARKUP = "<img src=x onerror=alert(1)><b id=bold>bold</b>"
LINKS = "![picture](/picture.png) [link](javascript:alert(1))"


def test_markup_and_escapes_stay_text(page, product, project):
    text = f"{MARKUP} {LINKS} \x1b]0;title\x07\x1b[2J"
    calls = [
        {"tool": "team_post_note", "arguments": {"text": text}},
        {"tool": "team_send", "arguments": {"to": ["qa"], "text": text}},
    ]
    outcome = {"run": f"echo '{MARKUP}' > '<img src=x> é.txt'", "calls": calls, "summary": text}
    dev = step("dev", outcome, role=MARKUP, check="printf '\\033[31m'; cat ./*é.txt")
    team = chain(dev, step("qa"), {"id": "ask", "kind": "wait", "question": text}, mode="team")
    run = product.start(team, project, text)

    def shows_as_text(place, words=MARKUP):
        expect(place).to_contain_text(words)
        expect(page.locator("#bold, main img, [role=dialog] img, [href^=javascript]")).to_have_count(0)

    shows_as_text(page.locator("main"))
    go(page, "Inbox")
    expect(page.get_by_role("heading", level=1)).to_have_text("Inbox")  # the screen before has that row too
    row(page, run).click()
    shows_as_text(page.locator(".question"))
    row(page, run).dblclick()
    shows_as_text(card(page, "dev"))
    for name in ("Notes", "Messages", "Timeline", "Report", "Changes"):
        tab(page, name)
        shows_as_text(page.get_by_role("tabpanel", name=name))
    shows_as_text(page.locator(".diff [data-title]"), "<img src=x> é.txt")
    page.locator(".visit > summary").first.click()
    shows_as_text(page.locator(".visit-body").first)
    button(page, "Check log").click()
    expect(dialog(page).locator(".log")).to_have_text(MARKUP)
    expect(page).to_have_title("(1) teamrun")


def test_unsaved_edits_are_not_left_unasked_and_a_conflict_loses_neither_side(page, product, project):
    team = chain(step("dev", {"seconds": 2}), layout={"someone else's": [1, 2]})
    file = project / f".teamrun/teams/{save_team(project, team, 'shared')}.json"
    page.goto("/teams/project/shared")
    field(page, "Description").fill("Mine")
    go(page, "Runs")
    button(page, "Keep editing").click()
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()

    file.write_text(theirs := json.dumps(team | {"description": "Theirs"}))
    expect(page.get_by_text("You and the file both changed “Description”")).to_be_visible()
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Not saved.")).to_be_visible()
    button(page, "Save mine as a copy…").click()
    button(dialog(page), "Duplicate").click()
    expect(page.get_by_role("heading", name="Test team copy")).to_be_visible()
    copy = product.get("/api/teams/project/test-team-copy", project=str(project))["team"]
    assert (copy["description"], copy["layout"], copy["nodes"][1]["script"][0]["seconds"]) == (
        "Mine",
        team["layout"],
        2,
    )
    assert file.read_text() == theirs

    field(page, "Name").fill("Tried once")
    button(page, "Run without saving").click()
    button(page, "Start").click()
    watched = page.get_by_role("link", name="Watch it").get_attribute("href")
    assert product.get(f"/api{watched}")["team"] == "Tried once"
    expect(field(page, "Name")).to_have_value("Tried once")
    go(page, "Teams")
    button(page, "Discard edits").click()
    for name in ("Test team", "Test team copy"):
        field(page, f"Select {name}").check()
    button(page, "Delete 2…").click()
    button(dialog(page), "Delete").click()
    expect(page.get_by_text("No teams of your own yet")).to_be_visible()
    assert list(file.parent.iterdir()) == []
