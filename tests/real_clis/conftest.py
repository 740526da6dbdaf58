import pytest

from tests.support.playbook import Playbook, real_product
from tests.support.product import new_project
from tests.support.scripted_model import assert_only_offered_tools_were_called

PROJECTS = 60


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    """One service and one HOME, which trusts a folder for each test."""
    folder = tmp_path_factory.mktemp("real")
    folders = [folder / f"project{number}" for number in range(PROJECTS)]
    with real_product(folder / "user", None, folders) as product:
        product.env["CLAUDE_CODE_DISABLE_TERMINAL_TITLE"] = "1"  # as many users have it
        yield product, folders


@pytest.fixture(autouse=True)
def only_offered_tools():
    yield
    assert_only_offered_tools_were_called()


@pytest.fixture
def product(rig):
    yield rig[0]
    rig[0].dismiss_all()


@pytest.fixture
def project(rig):
    return new_project(rig[1].pop())


@pytest.fixture
def play(product):
    def install(moves):
        product.model.script = playbook = Playbook(moves)
        return playbook

    return install
