"""The page in Chromium. A screen is timed from its link or gesture until what proves it is drawn."""

from contextlib import contextmanager

from tests.page.browser import button, dialog, navigate, use_project, visit

SUBJECT = "The page"
_DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_QUIET = "new Promise((done) => requestIdleCallback(done, {timeout: 2000}))"


class Screens:
    def __init__(self, watch, page):
        self.page, self._watch = page, watch
        self._tools = page.context.new_cdp_session(page)
        self._tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_seconds(self):
        metrics = self._tools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    def does(self, note, gesture, proof, **how):
        """`proof` is a selector."""

        def call():
            gesture()
            self.page.locator(proof).first.wait_for(state="attached")
            self.page.evaluate(_DRAWN)

        self.page.evaluate(_QUIET)
        self._watch.time(SUBJECT, call, note, **how)

    def shows(self, name, path, proof, **how):
        navigate(self.page, "/library")
        self.page.locator(proof).first.wait_for(state="detached")
        self.does(f"shows {name}", lambda: navigate(self.page, path), proof, **how)

    def searches(self, name, label, words, proof, **how):
        self.does(f"searches {name}", lambda: self.page.get_by_label(label, exact=True).fill(words), proof, **how)

    def submits(self, note, verb, proof="body:not(:has([role=dialog]))", **how):
        """The dialog that is open."""
        self.does(note, button(dialog(self.page), verb).click, proof, **how)


@contextmanager
def screens(watch, home, project=None):
    """An open page asks the service for news, so it is closed again before anything else is timed."""
    use_project(home.product, project or home.project)
    with visit(home.browser, home.product) as page:
        page.get_by_role("navigation", name="Sections").wait_for()
        opened = Screens(watch, page)
        with watch.counting(opened.cpu_seconds):
            yield opened
