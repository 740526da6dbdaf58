import pytest

from tests.support.product import Product, new_project


@pytest.fixture(scope="session")
def shared_product(tmp_path_factory):
    with Product(tmp_path_factory.mktemp("shared")) as product:
        yield product


@pytest.fixture
def product(shared_product):
    """One service for all the tests that neither kill nor configure it."""
    yield shared_product
    shared_product.dismiss_all()


@pytest.fixture
def own_product(tmp_path):
    with Product(tmp_path / "user") as product:
        yield product


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path / "project")
