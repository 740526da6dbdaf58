import pytest

from tests.support.product import Product, until


@pytest.fixture(scope="package")
def battered(tmp_path_factory):
    with Product(tmp_path_factory.mktemp("battered")) as product:
        yield product


@pytest.fixture
def product(battered):
    """One home for all the tests here: each leaves it working, whatever it killed."""
    yield battered
    battered.reset()


class Gate:
    """A command that waits until the test lets it end."""

    def __init__(self, folder):
        self._entries, self._open = folder / "entries", folder / "open"
        self._entries.touch()
        self.command = f"echo >> {self._entries}; until [ -e {self._open} ]; do sleep 0.1; printf .; done"

    @property
    def entries(self):
        return len(self._entries.read_text())

    def await_entries(self, count=1):
        until(lambda: self.entries >= count, f"{count} commands to wait at the gate")

    def open(self):
        self._open.touch()


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)
