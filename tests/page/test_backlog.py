"""The board and the triggers."""

import json

from playwright.sync_api import expect

from tests.integration.backlog.helpers import add_ticket, add_trigger, ok, runs_in, save_team
from tests.integration.backlog.test_webhooks import as_github, deliver, issue
from tests.page.browser import PHONE, button, dialog, field, go, menu, middle, use_project, visit
from tests.support.product import Run, chain, step, until


def lane(page, name):
    return page.get_by_role("region", name=name, exact=True)


def link(page, title):
    return page.get_by_role("link", name=title, exact=True)


def titles(product, project, column):
    return [each["title"] for each in product.get("/api/tickets", project=str(project), column=column)]


def long_press_and_drag(page, start, end):
    session = page.context.new_cdp_session(page)

    def touch(kind, *points):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})

    touch("touchStart", start)
    expect(page.locator(".ticket-carried")).to_be_visible()
    touch("touchMove", (start[0], start[1] - 20))
    touch("touchMove", end)
    expect(page.locator(".lane-tabs > [data-target]")).to_be_visible()
    touch("touchEnd")


def test_a_phone_imports_and_starts_a_ticket_sees_it_done_and_connects_a_webhook(browser, product, project, tmp_path):
    save_team(project, chain(step("dev"), name="Crew"))
    use_project(product, project)
    with visit(browser, product, permissions=["clipboard-read", "clipboard-write"], **PHONE) as page:
        go(page, "Board")
        button(page, "Import tickets").click()
        (file := tmp_path / "tickets.csv").write_text("What,Status\n")
        field(page, "CSV or JSON file").set_input_files(file)
        button(dialog(page), "Import").click()
        expect(dialog(page)).to_contain_text("name that column Title")
        file.write_text("Title,Status\nMend <b>it</b>,Icebox\nLeave it,Won't Do\n", encoding="utf-16")
        button(dialog(page), "Import").click()
        expect(dialog(page)).to_contain_text("has changed since you chose it")
        field(page, "CSV or JSON file").set_input_files([])
        field(page, "CSV or JSON file").set_input_files(file)
        button(dialog(page), "Import").click()
        dialog(page).get_by_text("1 left out").click()
        expect(dialog(page).get_by_text("Leave it")).to_be_visible()
        button(dialog(page), "Done").click()
        long_press_and_drag(page, middle(link(page, "Mend <b>it</b>")), middle(button(page, "To do 0")))
        expect(lane(page, "To do")).to_contain_text("Mend <b>it</b>")
        page.get_by_role("button", name="Start ticket").click()
        field(page, "Assigned to").select_option("team:crew")
        expect(field(page, "Hand-off")).to_have_value("manual")
        field(page, "Hand-off").select_option("auto")
        button(dialog(page), "Start").click()
        expect(page.get_by_role("region", name="Doing")).to_contain_text("Unchecked")
        [run] = runs_in(product, project)
        assert run["triggeredBy"]["kind"] == "board"
        Run(product, run["id"]).steer("finish")
        expect(page.get_by_role("region", name="Done")).to_contain_text("Mend <b>it</b>")

        go(page, "Triggers")
        button(page, "New trigger").click()
        field(page, "Name").fill("From the phone")
        field(page, "When").select_option("github")
        field(page, "Starts").select_option("team:crew")
        button(dialog(page), "Add").click()
        button(page, "Copy Secret").click()
        hook = {"url": field(page, "URL").input_value(), "secret": page.evaluate("navigator.clipboard.readText()")}
        page.keyboard.press("Escape")
        deliver(hook, b"{}", as_github(hook["secret"], b"{}", event="ping"))
        expect(lane(page, "From the phone")).to_contain_text("Another event")
        deliver(hook, issue(7))
        expect(link(page, "#7 Obey me")).to_be_visible()
        started = Run(product, runs_in(product, project)[0]["id"])
        assert started.wait()["task"] == "From the phone: #7 Obey me"


def test_a_ticket_is_not_left_unasked_and_a_save_keeps_what_others_changed(page, product, project):
    ticket = add_ticket(product, project, team=save_team(project, chain(step("dev"))))
    go(page, "Board")
    link(page, "Mend it").click()
    button(page, "Edit").click()
    field(page, "Description").fill("Mine")
    page.keyboard.press("Escape")
    button(page, "Keep editing").click()
    ok(product.http.patch(f"/api/tickets/{ticket}", json={"title": "Theirs"}))
    trigger = add_trigger(product, project, agent="scripted", cron="0 3 29 2 *", timezone="Asia/Tokyo")
    (project / ".teamrun/teams/crew.json").unlink()
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    saved = product.get(f"/api/tickets/{ticket}")
    assert (saved["title"], saved["description"], saved["team"]) == ("Theirs", "Mine", "crew")
    expect(page.get_by_role("heading", level=1)).to_have_text("Theirs")

    go(page, "Triggers")
    page.get_by_role("button", name=trigger["name"]).first.click()
    field(page, "Schedule").fill("0 25 * * *")
    expect(field(page, "Schedule")).to_have_attribute("aria-invalid", "true")
    field(page, "Schedule").fill("30 4 1 1 *")
    expect(dialog(page).locator("option[value=UTC]")).to_have_count(1)
    expect(dialog(page).get_by_role("status")).to_contain_text("At 04:30, on day 1 of the month, only in January")
    expect(dialog(page).locator("time").last).to_contain_text("04:30")
    ok(product.http.patch(f"/api/triggers/{trigger['id']}", json={"task": "Theirs"}))
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    saved = product.get(f"/api/triggers/{trigger['id']}")
    assert (saved["cron"], saved["task"]) == ("30 4 1 1 *", "Theirs")


def test_a_long_board_is_ordered_searched_and_changed_by_the_handful(page, product, project):
    tickets = [{"title": f"Job {n}", "description": "needle" if n % 100 == 99 else ""} for n in range(300)]
    ok(product.http.post("/api/tickets/import", params={"project": str(project)}, content=json.dumps(tickets)))
    go(page, "Board")
    (x, y), start = middle(link(page, "Job 0")), middle(link(page, "Job 2"))
    assert page.locator(".ticket").count() < 30
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(x, start[1] - 20)
    expect(page.locator(".ticket-carried")).to_be_visible()
    page.mouse.move(x, y - 15, steps=3)
    expect(page.locator('[data-drop="above"]')).to_contain_text("Job 0")
    page.mouse.up()
    until(lambda: titles(product, project, "todo")[:3] == ["Job 2", "Job 0", "Job 1"])
    link(page, "Job 2").focus()
    for key, focused in (("ArrowDown", 0), ("Shift+ArrowDown", 0), ("ArrowDown", 3), ("Shift+ArrowLeft", 3)):
        page.keyboard.press(key)
        expect(link(page, f"Job {focused}")).to_be_focused()
    until(lambda: titles(product, project, "backlog") == ["Job 3"])
    assert titles(product, project, "todo")[:3] == ["Job 2", "Job 1", "Job 0"]

    page.get_by_label("Search tickets").fill("NEEDLE")
    expect(page.locator(".ticket")).to_have_count(3)
    lane(page, "To do").get_by_label("Select ticket").first.click()
    lane(page, "To do").get_by_label("Select ticket").last.click(modifiers=["Shift"])
    menu(lane(page, "Selected tickets"), "More", "Move to Done")
    until(lambda: titles(product, project, "done") == ["Job 299", "Job 199", "Job 99"])

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    button(page, "New ticket").click()
    field(page, "Title").fill("Newest")
    page.route(
        "**/api/tickets?*", lambda route: lose_the_answer(route) if route.request.method == "POST" else route.fallback()
    )
    button(dialog(page), "Add").click()
    expect(dialog(page)).to_contain_text("unreachable")
    page.unroute_all()
    field(page, "Title").fill("Newest of all")
    button(dialog(page), "Add").click()
    expect(link(page, "Newest of all")).to_be_in_viewport()
    assert titles(product, project, "todo")[-2:] == ["Job 298", "Newest of all"]
