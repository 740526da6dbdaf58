from playwright.sync_api import expect

from tests.page.browser import button, dialog, field, serious_violations
from tests.support import repositories


def test_a_first_run_leads_through_the_set_up(page, project):
    repositories.commit(project, {"Makefile": "test:\n\t@echo it broke; false\n"})
    button(page, "New run").click()
    button(card := page.get_by_role("region", name="First set-up"), "Set up").click()
    expect(check := field(dialog(page), "Check")).to_have_value("make test")
    button(dialog(page), "Try and save").click()
    expect(dialog(page).get_by_role("region", name="Log")).to_contain_text("it broke")
    assert serious_violations(page) == []
    assert not (project / ".teamrun/settings.toml").exists()

    check.fill("grep one app.txt")
    button(dialog(page), "Try again").click()
    button(dialog(page), "Done").click()
    expect(card).to_have_count(0)
    assert (project / ".teamrun/settings.toml").read_text() == 'check = "grep one app.txt"\n'
