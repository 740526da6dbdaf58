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
