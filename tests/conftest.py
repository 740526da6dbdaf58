import gc

import pytest
from hypothesis import HealthCheck, settings

from tests.support.product import Product, new_project

# The same examples each time, and no failure for being slow on a busy machine.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Every worker has imported all tests and most of the product, which each full collection would walk again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _worktrees_apart(monkeypatch, tmp_path):
    """Those that a test makes in its own process stay out of the developer's home."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def shared_product(tmp_path_factory):
    with Product(tmp_path_factory.mktemp("shared")) as product:
        yield product


@pytest.fixture
def product(shared_product):
    """One service for all the tests that do not kill it."""
    yield shared_product
    shared_product.reset()


@pytest.fixture
def own_product(tmp_path):
    with Product(tmp_path / "user") as product:
        yield product


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path / "project")
