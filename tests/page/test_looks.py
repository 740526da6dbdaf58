"""Every screen, light, dark and at a phone's size; and how teams are drawn."""

import pytest
from playwright.sync_api import expect

from tests.page import tour
from tests.page.browser import DESK, PHONE, serious_violations, visit
from tests.page.raw_text import raw_text_on

# Walks along each wire as it is drawn, a few pixels at a time.
_COLLISIONS = """() => {
  const boxes = (selector) => [...document.querySelectorAll(selector)].map((element) => (
    {name: element.dataset.id ?? element.ariaLabel, wire: element.dataset.wire, box: element.getBoundingClientRect()}));
  const things = [...boxes(".react-flow__node"), ...boxes(".wire-label")];
  const holds = ({box}, {x, y}) => x > box.left + 1 && x < box.right - 1 && y > box.top + 1 && y < box.bottom - 1;
  const found = new Set(), bends = [];
  for (const wire of document.querySelectorAll(".wire")) {
    const path = wire.querySelector(".react-flow__edge-path"), toScreen = path.getScreenCTM();
    const points = Array.from({length: path.getTotalLength() / 8}, (_, n) =>
      path.getPointAtLength(n * 8).matrixTransform(toScreen));
    for (const [, before, at, after] of path.getAttribute("d").matchAll(/L([^LQ]+)Q([^ ]+ [^ ]+) ([^L]+)/g)) {
      const arms = [before, after.trim()];
      if (bends.some((bend) => bend.at === at && !bend.arms.some((arm) => arms.includes(arm))))
        found.add(`wire ${wire.dataset.wire} touches the corner of another`);
      bends.push({at, arms});
    }
    for (const thing of things) {
      const own = thing.wire === wire.dataset.wire, met = points.some((point) => holds(thing, point));
      if (own !== met) found.add(`wire ${wire.dataset.wire} ${own ? "misses its label" : "crosses"} ${thing.name}`);
    }
  }
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  for (const a of things) for (const b of things)
    if (a !== b && meet(a.box, b.box)) found.add(`${a.name} hides ${b.name}`);
  return [...found];
}"""


@pytest.fixture(scope="module")
def runs(shared_product, tmp_path_factory):
    yield tour.furnish(shared_product, tmp_path_factory.mktemp("tour"))
    shared_product.reset()


def faults_in_the_other_theme(page):
    """Only colours differ, so one walk serves both themes. It goes on in this one."""
    html = page.locator("html")
    theme = "light" if html.get_attribute("data-mantine-color-scheme") == "dark" else "dark"
    page.emulate_media(color_scheme=theme)
    expect(html).to_have_attribute("data-mantine-color-scheme", theme)
    found = serious_violations(page, ["color-contrast", "link-in-text-block"])
    return [f"{theme}: {fault}" for fault in found]


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["desk", "phone"])
def test_no_screen_has_a_serious_fault_of_access_shows_raw_text_or_is_too_wide(browser, shared_product, runs, device):
    faults = {}
    with visit(browser, shared_product, **device) as page:
        for name in tour.screens(page, *runs):
            too_wide = page.evaluate(
                "[...document.querySelectorAll('html, main')].some(e => e.scrollWidth > innerWidth)"
            )
            faults[name] = serious_violations(page) + raw_text_on(page, tour.USERS_OWN) + ["too wide"] * too_wide
            faults[name] += faults_in_the_other_theme(page) if device is DESK else []
        page.evaluate("document.querySelector('main').append(document.createElement('input'))")
        assert serious_violations(page), "axe-core must notice a field that has no label"
        page.evaluate("document.querySelector('main').append('It is awaiting-finalization. Add --anyway.')")
        assert len(raw_text_on(page)) == 2, "a raw status and an option must be noticed"
        page.get_by_role("heading", level=1).evaluate("(title) => { title.style.opacity = 0.1 }")
        assert faults_in_the_other_theme(page), "axe-core must notice faint text"
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.usefixtures("runs")
def test_no_wire_crosses_a_card_or_a_label_or_touches_another(browser, shared_product):
    with visit(browser, shared_product) as page:
        collisions = {name: page.evaluate(_COLLISIONS) for name in tour.drawings(page)}
        expect(page.locator(".wire")).to_have_count(len(tour.forty_steps()["edges"]))
    assert collisions == {name: [] for name in (*tour.TEMPLATES, "ship", "forty")}
