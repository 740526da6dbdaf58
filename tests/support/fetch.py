"""`python -m tests.support.fetch` fetches all that tests and benchmarks need from the network.

The variable CLIS names further agent CLIs, or is `all`.
"""

import os

from teamrun.agents import browser
from teamrun.host.sandbox import runtime
from tests.integration.fleet import programs
from tests.support import hub, other_clis, package_managers, proxy, real_clis, system
from tests.support.product import temporal_binary

if __name__ == "__main__":
    system.install()
    temporal_binary()
    runtime.fetch(show_progress=True)
    real_clis.install()
    programs.install()
    hub.install()
    proxy.install()
    package_managers.install()
    other_clis.install({*other_clis.USUAL_CLIS, *other_clis.chosen(os.environ.get("CLIS", ""))})
    browser.install_server(os.environ | {"PATH": f"{real_clis.BIN}{os.pathsep}{os.environ['PATH']}"})
