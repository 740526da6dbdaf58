"""Only what has passed is green, work is landed knowingly, and going back says what it costs."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.integration.backlog import helpers
from tests.page.browser import added_lines, button, card, dialog, expect_status, field, go, menu, tab
from tests.support.hub import URL, Hub
from tests.support.product import chain, step
from tests.support.repositories import git
from tests.support.runs import ANSWER, briefed, project_settings, save_team

WRITES = {"run": "echo two >> app.txt; touch new.txt"}


def test_a_failed_run_is_never_green_and_is_merged_only_anyway(page, project):
    save_team(project, chain(step("dev", WRITES), needsTask=True))
    git(project, "branch", "other")
    go(page, "Teams")
    expect(page.get_by_role("heading", level=1)).to_have_text("Teams")  # a run's row names its team too
    page.get_by_role("link", name="Test team").click()
    button(page, "Run").click()
    field(page, "Check").fill("echo no six; grep six app.txt")
    field(dialog(page), "At the end").select_option("merge")
    button(page, "Start").click()
    expect(field(page, "Task")).to_have_accessible_description("This team needs a task. Say what it should do.")
    field(page, "Task").fill("Count")
    button(page, "Start").click()
    expect(page.get_by_text("fails on its final files")).to_be_visible()
    button(page, "Finish").click()
    expect_status(page, "finished")
    expect(card(page, "end").locator(".card")).to_have_attribute("data-tone", "bad")
    tab(page, "Timeline")
    button(page, "Open its log").click()
    expect(dialog(page).get_by_text("no six", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator('[data-tone="good"]')).to_have_count(0)

    for section in ("Runs", "Inbox"):
        go(page, section)
        expect(page.get_by_role("heading", level=1)).to_have_text(section)
        expect(page.get_by_role("main")).to_contain_text("fails on its final files")
        expect(page.locator('[data-tone="good"]')).to_have_count(0)
    button(page, "Merge…").click()
    field(page, "Into another branch").fill("other")
    button(page, "Merge anyway").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert "two" in git(project, "show", "other:app.txt")
    assert (project / "app.txt").read_text() == "one\n"


@pytest.fixture
def hub(product, project, tmp_path):
    """The page's requests have the login shell's environment. That is kept a while, so this comes before `page`."""
    hub, profiles = Hub(tmp_path / "hub", project), [product.folder / name for name in (".profile", ".zprofile")]
    for profile in profiles:
        profile.write_text(f"PATH={hub.env['PATH']}")
    yield hub
    for profile in profiles:
        profile.unlink()


def test_an_answer_goes_onward_and_the_work_to_a_pull_request_and_a_branch(hub, page, product, project):
    asks = WRITES | {"flags": {"needsInput": True}}
    run = product.start(chain(step("dev", asks), step("qa")), project, check="echo all well", workspace="worktree")
    page.goto(f"/runs/{run.id}")
    field(page, "Your answer").fill("Let QA decide.")
    page.get_by_label("Send it on to the next step").check()
    button(page, "Answer").click()
    assert "Let QA decide." in briefed(run, "qa")
    assert run.heard("A person answered") == []

    final = page.locator(".visit", has_text="Final check")
    button(final, "Check log").click()
    expect(dialog(page).get_by_text("all well", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    assert "**Final check** (at the end)" in run.get("report")["markdown"]

    button(page, "Pull request…").click()
    button(dialog(page), "Push and open").click()
    expect(page.get_by_role("main").locator(f'a[href="{URL}"]')).to_be_visible()
    assert hub.files(run) == ["app.txt", "new.txt"]

    button(page, "Finish and merge…").click()
    expect(dialog(page)).to_contain_text("has a pull request already")
    button(dialog(page), "Merge anyway").click()
    expect(page.get_by_text("Its work is merged into main.")).to_be_visible()
    expect_status(page, "finished")
    assert (project / "app.txt").read_text() == "one\ntwo\n"

    run = product.start(chain(step("dev", WRITES)), project, workspace="worktree")
    page.goto(f"/runs/{run.id}")
    button(page, "Finish and merge…").click()
    button(dialog(page), "Merge").click()
    expect(page.get_by_text("Its work is merged into main.")).to_be_visible()
    assert (project / "app.txt").read_text() == "one\ntwo\ntwo\n"


def test_an_issue_becomes_a_pull_request_that_is_watched_until_it_is_merged(hub, page, product, project):
    product.configure({"watchSeconds": 0.2})
    save_team(project, chain(step("dev", WRITES, check="true"), needsTask=True))
    hub.open_issue(3, "Count to two", "It stops at one.")
    page.reload()
    button(page, "New run").click()
    field(page, "GitHub issue").fill("3")
    field(page, "At the end").select_option("pr")
    button(dialog(page), "Start").click()
    button(page, "Pull request…").click()
    page.get_by_label("Watch it until it is merged or closed").check()
    button(dialog(page), "Push and open").click()
    expect(page.get_by_text("Watching pull request #7")).to_be_visible()
    for branch in ("main", hub.pull.branch):
        hub.job(branch, "lint", "failure")
    expect(page.get_by_text("Fails on the base too")).to_be_visible()
    expect(page.get_by_role("link", name="GitHub #3")).to_be_visible()
    go(page, "Runs")
    expect(button(page, "At work 1")).to_be_visible()
    page.locator("[data-run]", has_text="Watching").click()
    hub.pull.merge()
    expect(page.get_by_text("Pull request #7 is merged.")).to_be_visible()
    expect_status(page, "finished")


def test_a_ticket_waits_in_review_until_it_is_merged_from_its_card(page, product, project):
    helpers.add_ticket(product, project, "Count", team=helpers.save_team(project, chain(step("dev", WRITES))))
    go(page, "Board")
    button(page, "Work through…").click()
    field(dialog(page), "At the end").select_option("finish")
    button(dialog(page), "Start").click()
    button(page.get_by_role("region", name="Review"), "Merge…").click()
    button(dialog(page), "Merge").click()
    expect(page.get_by_role("region", name="Done")).to_contain_text("Count")
    assert (project / "app.txt").read_text() == "one\ntwo\n"


def test_a_rewind_shows_what_it_discards_takes_a_reason_and_is_undone(page, product, project):
    run = product.start(chain(step("dev", WRITES), ANSWER), project)
    run.wait()
    run.steer("pause")
    page.goto(f"/runs/{run.id}")
    menu(page, "Controls", "Rewind")
    field(page, "To before").select_option(label="dev, cycle 1")
    expect(page.get_by_role("region", name="What is discarded")).to_contain_text("new.txt (is deleted)")
    field(page, "Reason").fill("Count in French.")
    button(dialog(page), "Rewind").click()
    undone = page.locator(".visit[data-undone]").first
    expect(undone).to_contain_text("undone")
    assert "Count in French." in run.story()
    tab(page, "Changes")
    field(page, "Changes of").select_option(label="dev, cycle 1 (undone)")
    expect(added_lines(page)).to_have_text(["two"])

    run.wait()
    button(page, "Undo going back…").click()
    button(dialog(page), "Undo").click()
    expect(page.locator(".visit").first).not_to_have_attribute("data-undone", "true")
    assert (project / "app.txt").read_text() == "one\ntwo\n"


def test_a_paused_run_at_its_end_offers_only_what_the_service_accepts(page, product, project):
    run = product.start(chain(step("dev", WRITES)), project)
    run.wait()
    run.steer("pause")
    page.goto(f"/runs/{run.id}")
    expect(card(page, "end").locator(".card")).to_have_attribute("data-tone", "muted")
    button(page, "Controls").click()
    expect(page.get_by_role("menuitem", name="Resume")).to_be_visible()
    for name, action in {"Pause": "pause", "Hand off…": "handoff", "Check again": "recheck", "Undo": "undo"}.items():
        expect(page.get_by_role("menuitem", name=name).or_(button(page, name))).to_have_count(0)
        assert action not in run.get()["controls"]
    page.keyboard.press("Escape")
    button(page, "Finish").click()
    expect(page.locator("main > .bar [data-status]")).to_have_text("Finished · unchecked")


def test_a_save_keeps_the_options_of_checks_and_outcomes(page, product, project):
    project_settings(project, 'check = {command = "make", budgetSeconds = 60}')
    page.goto("/settings/project")
    expect(field(page, "Check command")).to_have_value("make")
    field(page, "Check command").fill("make test")
    button(page, "Save").click()
    expect(page.get_by_text("The settings are saved")).to_be_visible()
    written = tomllib.loads((project / ".teamrun/settings.toml").read_text())
    assert written == {"check": {"command": "make test", "budgetSeconds": 60}}

    save_team(project, chain(step("dev", check=True), step("qa", check={"command": "lint", "advisory": True})))
    page.goto("/teams/project/ours")
    page.get_by_label("Needs a task").check()
    card(page, "dev").click()
    expect(field(page, "Use the project's check")).to_be_checked()
    card(page, "qa").click()
    expect(page.get_by_label("Advisory")).to_be_checked()
    field(page, "Check command").fill("make lint")
    card(page, "end").click()
    field(page, "Failed").check()
    button(page, "Save").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    saved = product.get("/api/teams/project/ours", project=str(project))["team"]
    nodes = {node["id"]: node for node in saved["nodes"]}
    assert (saved["needsTask"], nodes["dev"]["check"], nodes["end"]["failed"]) == (True, True, True)
    assert (nodes["qa"]["check"]["command"], nodes["qa"]["check"]["advisory"]) == ("make lint", True)


def test_a_run_is_restored_and_sent_back_passes_and_names_its_mixed_files(page, product, project):
    dev = step("dev", {"run": "echo two > app.txt"}, {"run": "echo three > app.txt"})
    qa = step("qa", {"run": "echo sneaked >> app.txt"}, {"run": "true"}, readOnly=True)
    run = product.start(chain(dev, qa), project, check="true")
    page.goto(f"/runs/{run.id}")
    button(page, "Restore…").click()
    expect(page.get_by_role("region", name="What is discarded")).to_contain_text("app.txt")
    button(dialog(page), "Restore").click()
    expect(card(page, "end").locator(".card")).to_have_attribute("data-tone", "good")
    (project / "app.txt").write_text("mine\n")
    button(page, "Loop back…").click()
    field(page, "Reason").fill("Count on.")
    button(page, "Send the run there").click()
    assert "Count on." in briefed(run, "qa", 2)
    tab(page, "Changes")
    expect(page.get_by_text("the same lines as someone else")).to_contain_text("app.txt")
