"""The board and the triggers."""

from playwright.sync_api import expect

from tests.integration.backlog.helpers import add_ticket, ok, runs_in, save_team
from tests.integration.backlog.test_webhooks import deliver, issue
from tests.page.browser import PHONE, button, dialog, field, go, use_project, visit
from tests.support.product import Run, chain, step


def test_a_phone_assigns_a_ticket_sees_it_done_and_connects_a_webhook(browser, product, project):
    save_team(project, chain(step("dev"), name="Crew"))
    use_project(product, project)
    with visit(browser, product, **PHONE) as page:
        go(page, "Board")
        button(page, "Import tickets").click()
        saved = {
            "name": "tickets.json",
            "mimeType": "application/json",
            "buffer": '["Mend <b>it</b>"]'.encode("utf-16"),
        }
        field(page, "JSON file").set_input_files(saved)
        button(dialog(page), "Import").click()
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
        deliver({"url": field(page, "URL").input_value(), "secret": field(page, "Secret").input_value()}, issue())
        page.keyboard.press("Escape")
        expect(page.get_by_role("region", name="From the phone")).to_contain_text("Started")


def test_a_ticket_is_not_left_unasked_and_its_save_keeps_what_others_changed(page, product, project):
    ticket = add_ticket(product, project, team=save_team(project, chain(step("dev"))))
    go(page, "Board")
    page.get_by_role("button", name=f"#{ticket} ").click()
    field(page, "Description").fill("Mine")
    page.keyboard.press("Escape")
    button(page, "Keep editing").click()
    ok(product.http.patch(f"/api/tickets/{ticket}", json={"title": "Theirs"}))
    (project / ".teamrun/teams/crew.json").unlink()
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    saved = product.get(f"/api/tickets/{ticket}")
    assert (saved["title"], saved["description"], saved["team"]) == ("Theirs", "Mine", "crew")
