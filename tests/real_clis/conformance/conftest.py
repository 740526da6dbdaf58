import os
import shutil

import pytest

from teamrun.agents import browser
from tests.support import other_clis
from tests.support.product import Product


def pytest_generate_tests(metafunc):
    """CLIS names the CLIs to test, or is `all`."""
    if "cli" in metafunc.fixturenames:
        metafunc.parametrize("cli", other_clis.chosen(os.environ.get("CLIS", "")), scope="module")


@pytest.fixture(scope="session")
def theatre(tmp_path_factory):
    """One service. Each run brings a HOME of its own."""
    folder = tmp_path_factory.mktemp("conformance")
    cache = folder / "cache"
    shutil.copytree(browser.folder(), cache / "teamrun" / browser.folder().name, symlinks=True)
    with Product(folder, {"clocks": {"start": 60}}, {"XDG_CACHE_HOME": str(cache)}, sandbox=True) as product:
        product.http  # noqa: B018 - starts it
        del product.env["XDG_CACHE_HOME"]
        yield product
