"""The board and the triggers."""

from playwright.sync_api import expect

from tests.backlog.helpers import runs_in, save_team
from tests.backlog.test_webhooks import deliver, issue
from tests.page.browser import PHONE, button, dialog, field, go, serious_violations, use_project, visit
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
        expect(page.get_by_role("region", name="Doing")).to_contain_text("Ready to finish")
        [run] = runs_in(product, project)
        assert run["triggeredBy"]["kind"] == "board"
        Run(product, run["id"]).steer("finish")
        expect(page.get_by_role("region", name="Done")).to_contain_text("Mend <b>it</b>")
        assert serious_violations(page) == []

        go(page, "Triggers")
        button(page, "New trigger").click()
        field(page, "Name").fill("From the phone")
        field(page, "When").select_option("github")
        field(page, "Starts").select_option("team:crew")
        button(dialog(page), "Add").click()
        deliver({"url": field(page, "URL").input_value(), "secret": field(page, "Secret").input_value()}, issue())
        page.keyboard.press("Escape")
        expect(page.get_by_role("region", name="From the phone")).to_contain_text("Started")
        assert serious_violations(page) == []
