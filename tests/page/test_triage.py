"""The morning after a night of runs: what a person sees, and clearing it without a wrong move."""

import re

import pytest
from playwright.sync_api import expect

from tests.page import night
from tests.page.browser import (
    PHONE,
    button,
    card,
    dialog,
    field,
    go,
    menu,
    middle,
    preview,
    row,
    serious_violations,
    use_project,
    visit,
)
from tests.page.raw_text import raw_text_on
from tests.support.product import chain, new_project, step
from tests.support.repositories import commit, git
from tests.support.runs import ANSWER

WRITES = {"id": "build", "kind": "command", "run": "echo two >> app.txt"}


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def submit(page, verb):
    expect(button(dialog(page), verb)).to_be_focused()
    press(page, "Enter")


def confirm(page, verb):
    submit(page, verb)
    expect(page.get_by_role("dialog")).to_have_count(0)


def find(page, words, count):
    press(page, "/")
    page.keyboard.type(words)
    press(page, "Enter")
    expect(page.locator("[data-run]")).to_have_count(count)


@pytest.fixture
def runs(product, project):
    """It comes before `page`, which would draw every change of the night."""
    return night.work_through(product, project)


def test_a_night_of_runs_is_read_in_one_screen_and_cleared_by_keyboard(runs, page, product, project):
    for group in ("Needs you 7", "Failed 4", "Ready to land 6", "At work 3", "Landed 8", "Closed 2"):
        expect(button(page, group)).to_be_in_viewport()
    for state, words in {
        "conflicts": "conflicts with main in file0.txt.Could not finish",
        "declined": "answered no.Failed",
        "asks": "Should it also cover archived projects?",
        "passes": "Passed",
    }.items():
        expect(row(page, runs[state][0])).to_contain_text(re.compile(words.replace(".", ".*")))
        expect(row(page, runs[state][0])).to_be_in_viewport()
    assert [run["task"] for run in product.get("/api/runs", search="INVOICE 404")] == [night.TASKS["landed"][6]]
    assert product.get("/api/runs", search="%") == []

    press(page, "2")
    expect(preview(page)).to_contain_text("Run it again with “Resume”")
    assert serious_violations(page) + raw_text_on(page) == []
    press(page, "c")
    expect(dialog(page)).to_contain_text("error: the schema is out of date")
    press(page, "Escape")
    preview(page).get_by_role("link", name="Open its log").click()
    expect(dialog(page)).to_contain_text("error: the schema is out of date")
    press(page, "Escape", "2")
    expect(preview(page)).to_be_visible()
    press(page, "j", "j", "a")
    page.keyboard.type("Yes, those too.")
    press(page, "Control+Enter")
    answered = runs["asks"][-1]
    expect(row(page, answered)).to_contain_text("Passed")
    assert "Yes, those too." in answered.story()

    # It has changed its group under the cursor, and can be selected all the same.
    press(page, "x", "r")
    expect(page.get_by_text("“Resume” applies to none of the selected runs")).to_be_visible()
    press(page, "Escape")

    # The run keeps the cursor, so a second press meets it again.
    press(page, "f", "f")
    expect(row(page, answered)).to_contain_text("Finished")
    press(page, "f")
    expect(page.get_by_text("“Finish” does not apply").first).to_be_visible()

    find(page, "health", 1)
    press(page, "j", "m")
    confirm(page, "Merge")
    expect(page.get_by_text("No run matches")).to_be_visible()
    press(page, "/", "Escape")
    expect(button(page, "Ready to land 5")).to_be_visible()

    press(page, "Control+a", "m")
    expect(dialog(page)).to_contain_text("This leaves out 9 selected runs.")
    submit(page, "Merge 6 runs")
    expect(dialog(page).get_by_role("alert")).to_have_text("1 run could not be merged.")
    expect(dialog(page)).to_contain_text("The work conflicts with main in file0.txt.")
    assert serious_violations(page) + raw_text_on(page) == []
    assert len(git(project, "ls-files", "file*").split()) == len(runs["landed"] + runs["passes"])
    assert not (project / "broken").exists()

    press(page, "Escape", "e")
    confirm(page, "Dismiss 10 runs")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    expect(button(page, "Notifications")).to_be_visible()
    assert [run.get()["status"] for run in runs["works"]] == ["running"] * 3


def test_nothing_moves_under_the_pointer_and_a_double_click_acts_once(page, product, project):
    def ended(task):
        run = product.start(chain(WRITES), project, task, workspace="worktree")
        run.wait()
        return run

    older, newer = ended("Older"), ended("Newer")
    go(page, "Inbox")
    row(page, older).click()
    place = middle(row(page, older))
    latest = ended("Latest")
    newer.steer("dismiss")
    expect(row(page, newer)).to_contain_text("Cancelled")
    assert middle(row(page, older)) == place
    expect(row(page, latest)).to_have_count(0)

    page.mouse.move(*middle(button(preview(page), "Finish")))
    expect(row(page, latest)).to_be_visible()
    expect(row(page, newer)).to_have_count(0)
    page.mouse.down()
    page.mouse.up()
    expect(preview(page)).to_contain_text("is not merged")
    page.mouse.down(click_count=2)  # on the button that has taken its place
    page.mouse.up(click_count=2)
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert (older.get()["status"], latest.get()["status"]) == ("finished", "awaiting-finalization")

    press(page, "e", "k")
    expect(row(page, older)).to_have_count(0)
    expect(page).to_have_title("(1) teamrun")


def test_a_runs_screen_keeps_to_its_project_and_to_what_stands(page, browser, product, project, tmp_path):
    other = new_project(tmp_path / "other")
    run = product.start(chain(step("dev", handoff="manual"), step("qa"), ANSWER), other)
    run.wait()
    run.steer("handoff")
    run.wait()
    use_project(product, project)
    # The front page leads on before the projects are read, so it cannot undo a section that is chosen meanwhile.
    page.route("**/api/projects", lambda _unanswered: None, times=1)
    page.goto("/")
    expect(page).to_have_url("/runs")
    replies = []
    page.on("response", lambda response: "/step-changes" in response.url and replies.append(response))
    page.goto(f"/runs/{run.id}")
    expect(card(page, "qa")).to_contain_text("Done")
    button(page, "New run").click()
    expect(field(page, "Project to run in")).to_have_value(str(other))
    expect(field(page, "Team")).to_have_value(re.compile("build-then-verify"))
    press(page, "Escape")

    run.steer("answer", text="yes")
    expect(page.locator(".visit").last).to_contain_text("yes")
    read = [
        [each["visit"]["step"]["id"] for each in reply.json()["steps"]] for reply in replies if "after=" in reply.url
    ]
    assert {name for names in read for name in names} == {ANSWER["id"]}

    menu(page, "Controls", "Rewind")
    field(page, "To before").select_option(label="dev, cycle 1")
    button(dialog(page), "Rewind").click()
    expect(page.locator(".visit[data-undone]")).to_have_count(3)
    expect(card(page, "dev")).to_contain_text("Waits for your hand-off")
    expect(card(page, "qa")).not_to_contain_text("Done")

    button(page, "Tell the team…").click()
    page.keyboard.type("Keep the old name.")
    field(page, "To").select_option(label="qa")
    button(dialog(page), "Send").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "Keep the old name." in run.story()

    with visit(browser, product, **PHONE) as phone:
        row(phone, run).tap()
        expect(phone.get_by_role("tab", name="Report")).to_be_in_viewport(ratio=1)
        menu(phone, "Controls", "Close consoles")
        toast = phone.get_by_role("status").filter(has=button(phone, "Close")).bounding_box()
        assert toast["y"] + toast["height"] <= phone.get_by_role("navigation").bounding_box()["y"]

    run.steer("cancel")
    button(page, "Follow up…").click()
    page.keyboard.type("Now in French.")
    press(page, "Control+Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Now in French.")
    expect(page.get_by_role("link", name="to follow up an earlier run")).to_have_attribute("href", f"/runs/{run.id}")


def test_a_check_shows_while_it_runs_and_a_refused_merge_is_overruled_only_by_choice(page, product, project, tmp_path):
    check = f"until test -e {tmp_path}/go; do sleep 0.1; done; test ! -e red"
    dev = step("dev", {"run": "echo two >> app.txt"}, check=True)
    run = product.start(chain(dev), project, check=check, workspace="worktree")
    expect(row(page, run)).to_contain_text("dev: Checking")
    (tmp_path / "go").touch()
    expect(row(page, run)).to_contain_text("Passed")
    commit(project, {"red": ""}, "Break the check")
    press(page, "j", "m")
    submit(page, "Merge")
    expect(dialog(page).get_by_role("alert")).to_contain_text("With “Merge anyway” it is merged unchecked.")
    assert raw_text_on(page) == []
    field(page, "Merge anyway").check()
    button(dialog(page), "Merge anyway").click()
    expect(row(page, run)).to_contain_text("Merged · unchecked")
    assert (project / "app.txt").read_text() == "one\ntwo\n"
