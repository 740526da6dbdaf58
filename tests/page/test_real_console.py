"""The real Claude Code's interface, drawn in the page."""

import re

import psutil
from playwright.sync_api import expect

from tests.page.browser import console_rows, visit
from tests.support.playbook import Playbook, complete, real_product, say
from tests.support.product import chain, until

REPLY = "The kettle is on."


def drawn_width(page, typed):
    """The width of its input box, if there is just one, whole, round the typed text and below the reply."""
    rows = [row.replace("\xa0", " ").rstrip() for row in console_rows(page)]
    rules = [number for number, row in enumerate(rows) if "──" in row]
    if len(rules) != 2 or sum(REPLY in row for row in rows[: rules[0]]) != 1:
        return None
    top, *inside, bottom = rows[rules[0] : rules[1] + 1]
    whole = len(top) == len(bottom) and re.fullmatch("─+", bottom) and [row[2:] for row in inside] == [typed]
    return len(top) if whole else None


def test_it_draws_right_also_after_a_reload_a_resize_and_a_restart(browser, tmp_path, project):
    playbook = Playbook(lambda *_: [say(REPLY), complete()])  # it completes when it is nudged
    with real_product(tmp_path / "user", playbook, [project]) as product, visit(browser, product) as page:
        run = product.start(chain({"id": "dev", "provider": "claude"}), project)
        page.goto(f"/runs/{run.id}")
        run.until(lambda now: now["status"] == "awaiting-finalization" and now["agents"][0]["console"] == "idle")
        expect(page.locator(".xterm-rows")).to_contain_text(REPLY)
        page.locator(".xterm").click()
        page.keyboard.type("tea")
        wide = until(lambda: drawn_width(page, "tea"))

        page.reload()
        until(lambda: drawn_width(page, "tea") == wide)
        page.set_viewport_size({"width": 1000, "height": 900})
        narrow = until(lambda: (width := drawn_width(page, "tea")) != wide and width)
        assert narrow < wide

        stale = page.get_by_text("what you see may be stale")
        psutil.Process(product.pid("service")).kill()
        expect(stale).to_be_visible()
        expect(stale).to_be_hidden()
        page.locator(".console[data-standing=live] .xterm").click()
        page.keyboard.type(" for two")
        until(lambda: drawn_width(page, "tea for two") == narrow)
        run.steer("finish")
        expect(page.locator('[data-status="finished"]')).to_be_visible()
