"""What a new user does, from a desk and from a phone."""

import re

from playwright.sync_api import expect
from ruamel.yaml import YAML

from tests.integration.api.browsers import desktop
from tests.integration.api.test_notifications import Receiver
from tests.integration.backlog.helpers import add_ticket, save_team
from tests.page.browser import (
    PHONE,
    added_lines,
    button,
    card,
    dialog,
    double_click,
    drag,
    drop,
    expect_status,
    field,
    go,
    menu,
    middle,
    row,
    tab,
    visit,
)
from tests.support.product import Run, chain, step, until

COMMENT = "# Reviewed on Fridays: keep this short.\n"
SHIP = {"id": "ship", "kind": "wait", "question": "Ship it?"}


def current_run(page, product):
    page.wait_for_url(re.compile(r"/runs/\w+"))
    return Run(product, re.search(r"/runs/(\w+)", page.url)[1])


def connect(page, source, target):
    drag(page, middle(card(page, source).locator(".source")), middle(card(page, target)))
    expect(page.get_by_role("heading", name="Connection")).to_be_visible()


def set_condition(page, flag, value):
    button(page, "Add flag").click()
    field(page, "Name of flag 1").fill(flag)
    field(page, "Value of flag 1").fill(value)


def save(page):
    button(page, "Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def answer(page, text, **flags):
    field(page, "Your answer").fill(text)
    for flag, value in flags.items():
        set_condition(page, flag, value)
    button(page, "Answer").click()


def type_to_the_agent(page, run, text):
    page.locator(".console[data-standing=live] .xterm").click()
    page.keyboard.type(text)
    expect(page.locator(".xterm-rows")).to_contain_text(text)
    page.keyboard.press("Enter")
    until(lambda: run.heard(text))


def draw_a_team(page, project):
    go(page, "Teams")
    page.get_by_role("link", name="Build then verify").click()
    button(page, "Duplicate to edit").click()
    field(dialog(page), "Name").fill("Mine")
    button(dialog(page), "Duplicate").click()
    expect(page.get_by_role("heading", name="Mine")).to_be_visible()

    file = project / ".teamrun/teams/mine.yaml"
    edited = file.read_text().replace("role: Developer", "role: Maker\n    script: [{run: echo two >> app.txt}]")
    file.write_text(COMMENT + edited)
    expect(card(page, "dev")).to_contain_text("Maker")
    field(page, "Max cycles per step").fill("1")

    canvas = page.locator(".canvas")
    drop(button(page, "Add agent"), canvas, 560, 220)
    field(page, "Role").fill("Packer")
    field(page, "Check command").fill("echo packed $((6 * 7)) crates")
    drop(button(page, "Add wait"), canvas, 860, 220)
    field(page, "Question").fill("Ship it?")
    button(page, "qa to end, qaPassed: true").click()
    field(page, "To").select_option("step")
    connect(page, "step", "wait")
    connect(page, "wait", "end")
    set_condition(page, "ship", "true")
    connect(page, "wait", "dev")
    set_condition(page, "ship", "true")
    faulty = page.locator('.wire[data-tone="bad"]')
    expect(page.get_by_role("list", name="Findings")).to_contain_text("has the same condition")
    expect(faulty).to_have_attribute("data-wire", "6")
    drawn = canvas.bounding_box()
    assert page.get_by_role("list", name="Findings").bounding_box()["x"] >= drawn["x"] + drawn["width"]
    expect(button(page, "Save")).to_be_disabled()
    field(page, "Value of flag 1").fill("false")
    expect(faulty).to_have_count(0)

    label = button(page, "qa to dev, qaPassed: false")
    x, y = middle(label)
    drag(page, (x, y), (x, y + 110))
    until(lambda: abs(middle(label)[1] - y - 110) < 16)
    moved = middle(label)
    double_click(label)
    until(lambda: middle(label) == (x, y))
    page.keyboard.press("Control+z")
    until(lambda: middle(label) == moved)
    save(page)
    assert file.read_text().startswith(COMMENT)
    assert "qa to dev" in YAML().load(file)["layout"]
    button(page, "Auto layout").click()
    save(page)
    assert not YAML().load(file).get("layout")
    expect(card(page, "step").get_by_role("img", name="Has a check")).to_be_visible()
    expect(card(page, "qa").get_by_role("img", name="Read-only")).to_be_visible()


def test_a_team_is_drawn_run_and_steered_to_its_end(page, product, project):
    draw_a_team(page, project)
    button(page, "Run").click()
    field(page, "Task").fill("Count to two")
    field(page, "Provider").select_option("scripted")
    button(page, "Start").click()
    run = current_run(page, product)
    expect(card(page, "wait")).to_contain_text("Asks you")
    type_to_the_agent(page, run, "well done")

    menu(page, "Controls", "Budget")
    field(page, "Time at work").fill("2h")
    button(page, "Set the budget").click()
    expect(page.get_by_role("region", name="About this run")).to_contain_text("2 h 0 min")

    answer(page, "Once more", ship="false")
    expect_status(page, "blocked")
    button(page, "Add a cycle").click()
    expect(card(page, "wait")).to_contain_text("Asks you")
    assert (project / "app.txt").read_text() == "one\ntwo\ntwo\n"

    second = page.locator(".visit", has_text=re.compile("Maker.*cycle 2"))
    second.locator("summary").click()
    second.get_by_role("link", name="Diff").click()
    expect(added_lines(page)).to_have_text(["two"])
    packer = page.locator(".visit", has_text="Packer").first
    packer.locator("summary").click()
    button(packer, "Check log").click()
    expect(dialog(page)).to_contain_text("packed 42 crates")
    page.keyboard.press("Escape")

    asked = run.get()["question"]["id"]
    menu(page, "Controls", "Rewind")
    field(page, "To before").select_option(label="Maker, cycle 1")
    button(dialog(page), "Rewind").click()
    run.until(lambda now: now["question"] and now["question"]["id"] != asked)
    assert (project / "app.txt").read_text() == "one\ntwo\n"
    expect(page.locator(".visit")).to_have_count(12)
    answer(page, "Yes", ship="true")
    button(page, "Finish").click()
    expect_status(page, "finished")
    assert run.get()["triggeredBy"]["kind"] == "page"


def test_a_phone_is_paired_steers_a_run_and_is_revoked(page, browser, product, project):
    save_team(project, chain(step("dev"), SHIP))
    add_ticket(product, project, "From the train")
    page.goto("/settings/devices")
    expect(button(page, "Pair a phone")).to_be_disabled()
    assert product.http.put("/api/remote", json={"listen": "127.0.0.1"}).is_success
    page.reload()
    button(page, "Pair a phone").click()
    expect(page.get_by_alt_text("The pairing code")).to_be_visible()
    link = dialog(page).locator("code").text_content()

    with visit(browser, product, link, **PHONE) as phone:
        button(phone, "New run").tap()
        field(phone, "Or assign a ticket").select_option(label="From the train")
        expect(field(phone, "Hand-off")).to_have_value("manual")
        button(phone, "Start").tap()
        run = current_run(phone, product)
        expect(button(phone, "Hand off…")).to_be_visible()
        tab(phone, "Consoles")
        type_to_the_agent(phone, run, "hello")
        go(phone, "Inbox")
        row(phone, run).tap()
        button(phone, "Hand off…").tap()
        button(dialog(phone), "Hand off").tap()
        answer(phone, "Yes")
        button(phone, "Finish").tap()
        go(phone, "Inbox")
        expect(phone.get_by_text("Nothing needs you")).to_be_visible()
        assert run.until(lambda now: now["status"] == "finished")["triggeredBy"]["kind"] == "phone"

        page.keyboard.press("Escape")
        button(page.get_by_role("listitem").filter(has=page.get_by_role("img", name="Phone")).first, "Revoke…").click()
        button(dialog(page), "Revoke").click()
        expect(phone.get_by_text("This browser is logged out")).to_be_visible()
        assert phone.goto(link).status == 401
        expect(phone.get_by_role("main")).to_contain_text("This device is not paired. Run teamrun pair on")
        assert product.http.put("/api/remote", json={}).is_success
        phone.goto("/")
        expect(phone.get_by_text("The machine is unreachable")).to_be_visible()


def make(page, shelf, noun, name, **fields):
    tab(page, shelf)
    button(page, f"New {noun}").click()
    field(dialog(page), "Name").fill(name)
    for label, text in fields.items():
        field(dialog(page), label).fill(text)


def stock_the_library(page):
    go(page, "Library")
    make(page, "Skills", "skill", "tidy", **{"SKILL.md": "Leave no stray files."})
    button(page, "Save").click()
    make(page, "Saved agents", "agent", "smith", Instructions="Keep it brief.")
    menu(dialog(page), "Saved prompts", "Save this text")
    field(dialog(page), "Name").fill("brevity")
    button(dialog(page), "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(1)
    for label, text in {"Role": "Smith", "Instructions": "Forge it. "}.items():
        field(page, label).fill(text)
    page.get_by_text("Skills and tools").click()
    button(page, "Add skill").click()
    page.keyboard.type("tidy")
    page.get_by_role("combobox", name="Provider").select_option("scripted")
    button(page, "Add variable").click()
    field(page, "Name of variable 1").fill("HEAT")
    field(page, "Value of variable 1").fill("high")
    button(page, "Full screen").click()
    button(dialog(page), "Saved prompts").click()
    for layers_left in (2, 1):
        expect(page.get_by_role("menu")).to_have_count(layers_left - 1)
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(layers_left)
    button(page, "Save").click()


def test_what_is_made_in_the_library_reaches_a_brief_and_a_parked_run_notifies_once(page, product, project):
    save_team(project, chain({"id": "dev"}, SHIP))
    stock_the_library(page)
    go(page, "Teams")
    page.get_by_role("link", name="Test team").click()
    card(page, "dev").click()
    menu(page, "Saved agents", "smith")
    menu(page, "Saved prompts", "brevity")
    save(page)
    assert YAML().load(project / ".teamrun/teams/crew.json")["nodes"][1]["env"] == {"HEAT": "high"}

    with Receiver() as pushes, Receiver() as hook:
        pushes.subscribe(desktop(product))  # Chromium itself can subscribe only through Google's push service
        go(page, "Settings")
        button(page, "Add address").click()
        page.keyboard.type(f"json://{hook.place}/")
        button(page, "Save").click()
        expect(page.get_by_text("The settings are saved")).to_be_visible()
        button(page, "New run").click()
        expect(button(page, "Start")).to_be_enabled()
        field(page, "Task").press("Control+Enter")
        run = current_run(page, product)
        go(page, "Inbox")
        expect(row(page, run)).to_contain_text("Ship it?")
        [brief] = run.briefs("dev")
        assert [words for words in ("Smith", "Forge it.", "Keep it brief.", "tidy") if words not in brief] == []
        assert pushes.push()["url"] == f"/runs/{run.id}"
        assert "Ship it?" in hook.call()["message"]
        page.goto("/settings/devices")
        button(page, "Send a test").click()
        assert (pushes.push()["kind"], hook.call()["title"]) == ("test", "A test from teamrun")
