"""A diff of many files in Chromium: how soon it shows, and how it scrolls. `python -m bench.review [FILES]`."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.page.browser import added_lines, chromium, navigate, use_project, visit
from tests.support.product import Product, chain, new_project, step
from tests.support.repositories import commit

ROUNDS = 3
_SOURCE = "".join(
    f"export function rule{line}(amount: number) {{\n  return amount * {line};\n}}\n\n" for line in range(25)
)
_EDIT = r"find src -name '*.ts' -exec sed -i -E 's/amount \* (3|17);/Math.round(amount * \1);/' {} +"
_SCROLL = """async (diff) => {
  const frames = [];
  for (let last = performance.now(); frames.length < 240; diff.scrollTop += 40) {
    await new Promise(requestAnimationFrame);
    frames.push(-last + (last = performance.now()));
  }
  return frames;
}"""


def _opening(page, run):
    """Seconds from following the link, in a page that is loaded, to the first changed line."""
    page.goto("/runs")
    page.wait_for_load_state("networkidle")
    began = time.monotonic()
    navigate(page, f"/runs/{run.id}/review")
    page.wait_for_function("() => document.querySelector('diffs-container')?.shadowRoot?.querySelector('[data-line]')")
    return time.monotonic() - began


def measure(files=5000):
    with tempfile.TemporaryDirectory() as folder, Product(folder) as product, chromium() as browser:
        project = new_project(Path(folder, "project"))
        commit(project, {f"src/part{n // 50}/rule{n}.ts": f"// Rule {n}\n{_SOURCE}" for n in range(files)}, "Rules")
        use_project(product, project)
        run = product.start(chain(step("dev", {"run": _EDIT})), project)
        run.wait()
        with visit(browser, product) as page:
            first, *later = [_opening(page, run) for _ in range(1 + ROUNDS)]
            added_lines(page).first.wait_for()
            frames = page.locator(".diff").evaluate(_SCROLL)
    return {
        f"A diff of {files:,} files shows, the first time (s)": round(first, 2),
        "The same, opened again (s)": round(statistics.median(later), 2),
        "A frame while it scrolls 40 px each, median and 95th percentile (ms)": (
            f"{statistics.median(frames):.0f} and {statistics.quantiles(frames, n=20)[-1]:.0f}"
        ),
    }


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=2))
