import os

import pytest

from tests.page.browser import chromium, firefox, use_project, visit


@pytest.fixture(scope="package")
def browser():
    with (firefox if os.environ.get("PAGE_BROWSER") == "firefox" else chromium)() as launched:
        yield launched


@pytest.fixture
def page(browser, product, project):
    use_project(product, project)
    with visit(browser, product) as opened:
        yield opened


@pytest.fixture
def blank_page(browser, product, project):
    """Logged in, with nothing loaded yet. It saves a load to a test that starts with `goto`."""
    use_project(product, project)
    with visit(browser, product, load=False) as opened:
        yield opened
