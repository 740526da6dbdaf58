"""`python -m tests.support.fetch` fetches all that tests and benchmarks need from the network."""

from tests.page.browser import install_chromium
from tests.support import real_clis
from tests.support.product import temporal_binary

if __name__ == "__main__":
    temporal_binary()
    real_clis.install()
    install_chromium()
