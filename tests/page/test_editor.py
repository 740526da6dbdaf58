"""The team editor: drawing and rehearsing, and a draft beside its file."""

import json
import re
from random import Random

import pytest
from playwright.sync_api import expect

from tests.page.browser import button, card, dialog, drag, field, go, menu, middle, serious_violations
from tests.page.test_journeys import save
from tests.unit.store.teams.test_editing_in_turn import TEAM, comments

BARE = """\
name: Ours
nodes:
  - {id: start, kind: start}
  - {id: end, kind: end}
edges:
  - {from: start, to: end}
"""
ROO = {
    "slug": "pair",
    "name": "Pair",
    "phases": [{"name": "build", "agents": [{"mode": "code", "instruction": "Build {{task}} for {{team}}"}]}],
}


@pytest.fixture
def page(blank_page):
    return blank_page


def open_team(page, project, text):
    file = project / ".teamrun/teams/ours.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    page.goto("/teams/project/ours")
    expect(card(page, "end")).to_be_visible()
    return file


def stored(product, project, name="ours"):
    return product.get(f"/api/teams/project/{name}", project=str(project))["team"]


def wires(team):
    return sorted(f"{wire['from']}>{wire['to']}" for wire in team["edges"])


def choose(page, item):
    page.get_by_role("menuitem", name=item).click()


def lit(page):
    return page.locator('.react-flow__node:has(.card[data-tone="accent"])')


def test_a_team_that_splits_and_merges_is_drawn_and_rehearsed(page, product, project):
    product.configure({"setup": "false"})  # which a rehearsal does not run
    open_team(page, project, BARE)
    card(page, "start").click()
    button(page, "Add agent").click()
    field(page, "Role").fill("Planner")
    button(page, "Add split").click()
    expect(card(page, "split")).to_contain_text("Each item · keeps all")

    # Inside: two reviewers at once, whose verdict at a join may send the work back.
    card(page, "split").dblclick()
    button(page, "dev to end").click()
    button(page, "Insert a step").click()
    choose(page, "Join")
    button(page, "dev to join").click(button="right")
    choose(page, "Agent")
    field(page, "Role").fill("Reviewer")
    card(page, "step").click()
    page.keyboard.press("Control+d")
    for source, target in (("dev", "step-2"), ("step-2", "join"), ("join", "dev")):
        drag(page, middle(card(page, source).locator(".source")), middle(card(page, target)))
        expect(button(page, f"{source} to {target}")).to_have_attribute("aria-pressed", "true")
    findings = page.get_by_role("list", name="Findings")
    expect(findings).to_contain_text("End, Developer run at once")
    for wire, value in (("join to dev", "false"), ("join to end, otherwise", "true")):
        button(page, wire).click()
        button(page, "Add flag").click()
        field(page, "Name of flag 1").fill("approved")
        field(page, "Value of flag 1").fill(value)
    button(page, "Auto layout").click()
    button(page, "Back to the calling team").click()
    save(page)
    team = stored(product, project)
    split = team["nodes"][-1]
    assert (wires(team), split["each"]) == (["split>end", "start>step", "step>split"], "step")
    assert len(split["team"]["edges"]) == 7

    button(page, "Rehearse").click()
    for _ in range(2):
        button(page, "Add outcome").click()
        field(page, "Step").last.select_option(label="Split › Reviewer")  # noqa: RUF001
    expect(field(page, "Name of flag 1").first).to_have_value("approved")
    for row, value in enumerate(("false", "true")):
        field(page, "Value of flag 1").nth(row).fill(value)
    button(page, "Play").click()
    expect(page.get_by_role("complementary", name="Rehearsal")).to_contain_text("It reached an end.")
    expect(card(page, "split")).to_contain_text("2 of 2 items kept")
    expect(lit(page)).to_have_count(4)
    expect(page.locator('.wire[data-tone="accent"]')).to_have_count(3)
    button(page, "Open Split").click()
    expect(card(page, "dev")).to_contain_text("Played 4 times")
    expect(page.locator('.wire[data-tone="accent"]')).to_have_count(7)
    assert serious_violations(page) == []
    assert product.get("/api/runs") == []


def drop_and_undo(page):
    """A step from the toolbox need only come near a wire, and a wire dropped on nothing leads to a new step."""
    x, y = middle(button(page, "s2 to s3"))
    drag(page, middle(button(page, "Add command")), (x, y + 12))
    expect(button(page, "command to s3")).to_be_attached()
    x, y = middle(card(page, "command").locator(".source"))
    drag(page, (x, y), (x - 100, y - 200))
    choose(page, "End")
    expect(button(page, "command to end-2")).to_be_attached()
    for _ in range(2):
        button(page, "Undo").click()


def test_steps_are_selected_copied_moved_and_removed_together(page, product, project):
    file = open_team(page, project, TEAM)
    card(page, "s1").click()
    button(page, "Saved agents").focus()
    page.keyboard.press("Backspace")
    field(page, "Id").fill("first")
    expect(page.get_by_text("Unsaved", exact=True)).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.keyboard.press("Control+s")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert re.findall(r"\w+", file.read_text()) == re.findall(r"\w+", TEAM.replace("s1", "first"))

    card(page, "s2").click(modifiers=["Shift"])
    expect(page.get_by_role("heading", name="2 steps")).to_be_visible()
    page.keyboard.press("Control+c")
    page.keyboard.press("Control+v")
    expect(button(page, "first-2 to s2-2")).to_be_attached()
    expect(card(page, "s2-2")).to_be_in_viewport(ratio=1)
    before, (x, y) = middle(card(page, "s2-2")), middle(card(page, "first-2"))
    drag(page, (x, y), (x, y + 60))
    assert middle(card(page, "s2-2"))[1] > before[1] + 20
    card(page, "s2-2").click(button="right")
    choose(page, "Cut")
    expect(page.locator(".card")).to_have_count(5)
    drop_and_undo(page)

    # A step in a row is cut out of it, and a wire dropped on its own card loops.
    page.keyboard.down("Shift")
    box = card(page, "s2").bounding_box()
    drag(page, (box["x"] + 20, box["y"] - 30), (box["x"] + 60, box["y"] + 20))
    page.keyboard.up("Shift")
    page.keyboard.press("Delete")
    drag(page, middle(card(page, "first").locator(".source")), middle(card(page, "first")))
    button(page, "Add flag").click()
    field(page, "Name of flag 1").fill("again")
    save(page)
    assert wires(stored(product, project)) == ["first>first", "first>s3", "s3>end", "start>first"]
    while not card(page, "s2").count():
        button(page, "Undo").click()
    save(page)
    assert comments(file.read_text()) == comments(TEAM)

    # A team that a step names opens too, and stays in its own file.
    file.write_text(BARE.replace("end}\nedges", "end}\n  - {id: call, kind: team, team: bug-hunt}\nedges"))
    button(page, "Open call").click()
    expect(page.get_by_role("link", name="Go to Bug hunt")).to_be_visible()
    expect(page.locator(".wire-label").first).to_be_visible()
    expect(button(page, "Add agent")).to_have_count(0)

    (roo := project / ".roo/teams/pair.json").parent.mkdir(parents=True)
    roo.write_text(json.dumps(ROO))
    go(page, "Teams")
    expect(field(page, "Select Pair")).to_be_disabled()
    button(page, "Convert Pair").click()
    button(dialog(page), "Convert").click()
    page.wait_for_url("**/teams/project/pair")
    assert roo.exists()


def set_role(page, step, role):
    card(page, step).click()
    field(page, "Role").fill(role)


def save_again_and_copy(page, file):
    set_role(page, "s1", "again")
    file.unlink()
    page.reload()
    button(page, "Save it again").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    set_role(page, "s2", "copied")
    menu(page, "More", "Duplicate")
    button(dialog(page), "Duplicate").click()
    page.wait_for_url("**/ours-copy")
    copy = file.with_name("ours-copy.yaml").read_text()
    assert comments(copy) == comments(file.read_text()) == comments(TEAM)
    assert ("again" in copy, "copied" in copy, "copied" in file.read_text()) == (True, True, False)


def test_the_file_and_the_canvas_are_edited_in_turn(page, product, project):
    file, random = open_team(page, project, TEAM), Random(7)
    page.on("dialog", lambda asked: asked.accept())
    roles = {"s1": "v3", "s2": "v8"}

    def by_hand(step, role):
        file.write_text(re.sub(rf"\b{roles[step]}\b", role, file.read_text()))
        roles[step] = role

    def assert_stored_as_shown():
        save(page)
        assert {step["id"]: step["role"] for step in stored(product, project)["nodes"][1:3]} == roles
        assert comments(file.read_text()) == comments(TEAM)
        for step, role in roles.items():
            expect(card(page, step).locator(".card-title")).to_have_text(role)

    for turn in range(3):
        mine, theirs = random.sample(list(roles), 2)
        set_role(page, mine, f"mine{turn}")
        if turn == 1:
            page.reload()
        by_hand(theirs, f"theirs{turn}")
        expect(card(page, theirs)).to_contain_text(f"theirs{turn}")
        roles[mine] = f"mine{turn}"
        if turn % 2 == 0:  # Undo takes back the canvas's edit alone
            button(page, "Undo").click()
            expect(card(page, mine)).not_to_contain_text(f"mine{turn}")
            set_role(page, mine, f"mine{turn}")
        assert_stored_as_shown()

    set_role(page, "s2", "kept")
    set_role(page, "s1", "lost")
    by_hand("s1", "byHand")
    button(page, "Compare").click()
    expect(dialog(page)).to_contain_text("YourslostThe file'sbyHand")
    page.keyboard.press("Escape")
    button(page, "Take the file's").click()
    button(page, "Undo").click()
    expect(card(page, "s1")).to_contain_text("lost")
    expect(button(page, "Save")).to_be_disabled()
    button(page, "Take the file's").click()
    roles["s2"] = "kept"
    assert_stored_as_shown()

    save_again_and_copy(page, file)
