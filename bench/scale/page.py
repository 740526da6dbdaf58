"""The page's largest screens, each opened once in Chromium."""

import time

from tests.page.browser import chromium, navigate, visit


def open_screens(home):
    last_step = f".react-flow__node[data-id={home.steps[-1]}]"
    screens = {
        "the list of runs": ("/runs", "[data-run]"),
        "the long run": (f"/runs/{home.long_run.id}", last_step),
        "the board": ("/board", "text=Ticket 1"),
        "the teams": ("/teams", "text=No 1"),
        "the long team": ("/teams/project/long", last_step),
    }
    figures = {}
    with chromium() as browser, visit(browser, home.product) as page:
        for name, (path, proof) in screens.items():
            navigate(page, "/inbox")
            page.locator(proof).first.wait_for(state="detached")
            began = time.monotonic()
            navigate(page, path)
            page.locator(proof).first.wait_for(state="attached")
            page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            figures[f"The page shows {name}"] = f"{1000 * (time.monotonic() - began):.0f} ms"
    return figures
