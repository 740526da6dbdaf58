"""The page as a user has it: the system's Chromium, logged in to a real service."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.product import PATIENCE

CHROMIUMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
AXE = Path(__file__).parents[2] / "ui/node_modules/axe-core/axe.min.js"
DESK = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
WAIT_MS = PATIENCE * 1000 / 3
# In Firefox, Playwright fills a field by setting its value, of which React takes no notice.
_INSERT_TEXT = """Object.defineProperty(window, "__pw_bidiInsertText", {
  get: () => (text) => void document.execCommand("insertText", false, text), set() {}, configurable: true});"""
_DROP = """(source, [box, x, y]) => {
  const at = {clientX: box.x + x, clientY: box.y + y, dataTransfer: new DataTransfer(), bubbles: true};
  source.dispatchEvent(new DragEvent("dragstart", at));
  document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(new DragEvent("drop", at));
}"""
_SOCKET_LEFT = "establish a connection to the server at ws:"
"""Firefox reports as an error a socket that the page closes before it is open, as when a person moves on."""
# Lesser rules and unique selectors take much of an audit's time, and nothing reads them.
_AUDIT = """async (only) => {
  const serious = axe._audit.rules.filter(({enabled, tags, impact}) =>
    enabled && !tags.some((tag) => axe._audit.tagExclude.includes(tag)) && !["minor", "moderate"].includes(impact));
  const runOnly = only ?? serious.map(({id}) => id);
  return (await axe.run({runOnly, resultTypes: ["violations"], selectors: false, preload: false})).violations;
}"""


def find_chromium():
    return next(filter(None, map(shutil.which, CHROMIUMS)), None)


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def chromium():
    assert find_chromium(), "The page's tests need Chromium. Install it, or run `make fetch`."
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu"])


@contextmanager
def firefox():
    """The system's own, which Playwright drives through WebDriver BiDi."""
    assert find_firefox(), "These tests need Firefox. Install it, or run `make firefox`."
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(
            channel="moz-firefox", executable_path=find_firefox(), firefox_user_prefs={"ui.prefersReducedMotion": 1}
        )


@contextmanager
def visit(browser, product, link=None, before="", *, load=True, **device):
    """Follows a login link. A script error, a breach of the page's policy or an outside request fails the visit."""
    link = link or product.http.post("/api/login-links").json()["url"]
    origin, faults = link.partition("/login")[0], []
    calm = {"reduced_motion": "reduce"} if browser.browser_type.name == "chromium" else {}
    with browser.new_context(base_url=origin, **(DESK | calm | device)) as context:
        context.set_default_timeout(WAIT_MS)
        context.add_init_script(_INSERT_TEXT + before)
        page = context.new_page()
        page.on("pageerror", lambda error: _SOCKET_LEFT in error.stack or faults.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((origin, "data:")) or faults.append(request.url))
        if load:
            page.goto(link)
        else:
            context.request.get(link, max_redirects=0)
        yield page
    assert not faults, faults


def use_project(product, project):
    assert product.http.post("/api/projects", json={"path": str(project)}).is_success


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(within, label):
    return within.get_by_label(label, exact=True).and_(within.locator("input, textarea, select"))


def dialog(page):
    return page.get_by_role("dialog").last


def go(page, section):
    sections = page.get_by_role("navigation", name="Sections")
    sections.wait_for()
    if (link := sections.get_by_role("link", name=section)).count():
        link.click()
    else:
        menu(sections, "More sections", section)


def row(page, run):
    """Of the inbox or the runs."""
    return page.locator(f'[data-run="{run.id}"]')


def preview(page):
    return page.get_by_role("region", name="Preview")


def navigate(page, path):
    """As a link does: far cheaper than loading the page again."""
    page.evaluate("(to) => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')) }", path)


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def menu(within, name, item):
    button(within, name).click()
    getattr(within, "page", within).get_by_role("menuitem", name=item).click()


def card(page, step):
    return page.locator(f'.react-flow__node[data-id="{step}"]')


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def _has_native_gestures(locator):
    """Firefox's driver makes no drag and no double click, so there their events are sent by hand."""
    return locator.page.context.browser.browser_type.name == "chromium"


def double_click(target):
    if _has_native_gestures(target):
        target.dblclick()
    else:
        target.dispatch_event("dblclick")


def drop(source, target, x, y):
    if _has_native_gestures(source):
        source.drag_to(target, target_position={"x": x, "y": y})
    else:
        source.evaluate(_DROP, [target.bounding_box(), x, y])


def expect_status(page, status):
    expect(page.locator("main > .bar [data-status]")).to_have_attribute("data-status", status)


def console_rows(page):
    return page.locator(".xterm-rows > div").all_text_contents()


def serious_violations(page, only=None):
    """By every rule of axe-core that can find something serious, or by `only` those named."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = page.evaluate(_AUDIT, only)
    return [
        f"{violation['id']}: {node['html'][:160]} {node['failureSummary']}"
        for violation in found
        for node in violation["nodes"]
    ]


def added_lines(within):
    return within.locator('[data-line][data-line-type="change-addition"]')
