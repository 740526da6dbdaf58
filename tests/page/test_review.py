"""Reviewing a run's changes, and reading a check's log."""

import re

from playwright.sync_api import expect

from tests.page.browser import added_lines, button, dialog, field, navigate, serious_violations, tab
from tests.support.product import chain, step, team, until
from tests.support.repositories import commit
from tests.support.runs import ended

MODULE = "".join(f"def rule_{number}(amount):\n    return amount * {number}\n\n\n" for number in range(20))
MODULES = {f"src/billing/rules/module_{number:02}.py": f"# Module {number}\n{MODULE}" for number in range(39)}
FIRST = "sed -i 's/amount \\* 10$/total * 10/' src/billing/rules/*.py; git mv app.txt 'notes é.txt'"
SECOND = "sed -i 's/total \\* 10$/round(amount * 10)/' src/billing/rules/module_01.py"


def test_a_change_is_reviewed_with_comments_and_then_only_what_changed_since(page, product, project):
    commit(project, MODULES, "Add the rules")
    steps = [step("dev", {"run": FIRST}, {"run": SECOND}), step("qa", readOnly=True)]
    run = product.start(team(steps, [("start", "dev"), ("dev", "qa"), ("qa", "end")]), project)
    ended(run)
    navigate(page, f"/runs/{run.id}?tab=changes")
    button(page, "Full window").click()
    tree = page.get_by_role("navigation", name="Changed files")
    expect(tree.get_by_role("button")).to_contain_text(["notes é.txt", "src/billing/rules", "module_00.py"])
    expect(page.locator(".review-tools")).to_contain_text("40 files")
    expect(page.locator("diffs-container").first).to_contain_text("Only renamed")
    expect(added_lines(page).first.locator("[data-diff-span]")).to_have_text("total")
    expect(added_lines(page).first).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")

    page.keyboard.type("vv")
    expect(page.locator(".review-tools")).to_contain_text("2 of 40 files viewed")
    expect(tree.locator("[aria-current]")).to_have_text("module_01.py")
    page.keyboard.press("c")
    expect(field(page, "Comment on line 43")).to_be_focused()
    page.keyboard.press("Escape")
    second = page.locator("diffs-container", has_text="module_01.py")
    second.locator('[data-column-number="43"][data-line-type="change-addition"]').click()
    expect(field(page, "Comment on line 43")).to_be_focused()
    page.keyboard.type("<b>Round it</b>, and keep the name.")
    page.reload()
    expect(field(page, "Comment on line 43")).to_have_value("<b>Round it</b>, and keep the name.")
    second.locator("[data-expand-button]").first.click()
    expect(second).to_contain_text("rule_0")
    assert serious_violations(page) == []

    button(page, "Send 1 comment…").click()
    button(dialog(page), "Send 1 comment").click()
    run.until(lambda seen: seen["path"] == ["dev", "qa"] * 2 and not seen["moving"])
    for text in ("module_01.py", "return total * 10", "<b>Round it</b>"):
        assert text in run.briefs("dev")[1]
    assert "<b>Round it</b>" in run.briefs("qa")[1]

    (project / "app.txt").write_text("mine\n")
    expect(page.locator(".diff")).not_to_contain_text("round(")
    button(page, "Show newer").click()
    field(page, "Changes of").select_option(label="Since my review")
    expect(added_lines(page)).to_have_text(["    return round(amount * 10)"])
    expect(page.locator(".sent-comment")).to_have_text("SentYour comment on line 43<b>Round it</b>, and keep the name.")
    field(page, "Changes of").select_option(label="The whole run")
    page.get_by_text("You sent 1 review").click()
    button(page, "src/billing/rules/module_01.py, line 43").click()
    expect(page.locator(".sent-comment pre")).to_have_text("return total * 10")

    run.steer("finish")
    button(page, "Review…").click()
    field(page, "About the whole change").fill("Name the rules too.")
    button(dialog(page), "Send").click()
    tab(page, "Changes")
    expect(page.get_by_text("You sent 2 reviews")).to_be_visible()
    expect(field(page, "Changes of")).to_contain_text("Since my review")
    assert run.id not in page.url


def test_comments_on_an_items_diff_reach_that_item_alone(page, product, project):
    dev = step("dev", {"run": 'echo one > "$TEAMRUN_ITEM_TASK"', "complete": False})
    items = [{"id": name, "task": name} for name in ("left", "right")]
    run = product.start(chain({"id": "build", "kind": "team", "team": chain(dev), "each": items}), project)
    until(lambda: len(run.heard("(step ")) == 2 and run.get("diff", step="build/left")["patch"], "the item's work")
    navigate(page, f"/runs/{run.id}/review?step=build/left")
    button(page, "Comment on left").click()
    field(page, "Comment on line 1").fill("Count on.")
    button(page, "Send 1 comment…").click()
    expect(dialog(page)).to_contain_text("for left alone")
    button(dialog(page), "Send 1 comment").click()
    expect(page.locator(".sent-comment")).to_contain_text("Count on.")
    until(lambda: run.heard("Count on."), "the item to hear it")
    assert "A person tells build/left" in run.story()


def test_a_check_is_followed_in_colour_and_opens_at_its_failure(page, product, project, tmp_path):
    check = (
        rf"printf '\033[32mgreen\033[0m\n1%%\r99%%\n'; until test -e {tmp_path}/go; do sleep 0.1; done; "
        "seq 300; echo '--- FAIL: TestTotal'; seq 100000; false"
    )
    run = product.start(chain(step("dev", check=check)), project)
    navigate(page, f"/runs/{run.id}")
    button(page, "Watch the check").click()
    expect(dialog(page)).to_contain_text(re.compile("Check running.*green99%"))
    expect(page.locator(".log .ansi-green")).to_have_text("green")
    (tmp_path / "go").touch()
    expect(dialog(page)).to_contain_text("Check failed")
    expect(page.locator(".log > [data-failure]")).to_have_text("--- FAIL: TestTotal")
    expect(page.locator(".log > [data-failure]")).to_be_in_viewport()
    expect(page.locator(".log > div").last).to_have_text("100000")
    address = page.get_by_role("link", name="Download the whole log").get_attribute("href")
    assert product.http.get(address).headers["Cache-Control"] == "no-store"
