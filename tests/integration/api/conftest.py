import pytest

from tests.integration.api.browsers import SECOND_ADDRESS, open_up


@pytest.fixture
def remote(product):
    return open_up(product, listen=SECOND_ADDRESS)["urls"][0]
