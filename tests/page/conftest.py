import pytest

from tests.page.browser import chromium, use_project, visit


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, product, project):
    use_project(product, project)
    with visit(browser, product) as opened:
        yield opened
