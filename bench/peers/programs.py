"""`python -m bench.peers.programs` installs the peers, from their makers' packages, into the checkout's `.cache`."""

from functools import partial

from tests.support import packages, real_clis, system

TAKT = "takt@0.39.0"
CAO = "cli-agent-orchestrator==2.5.4"
_ROOT = real_clis.CLIS.with_name("peers")
TAKT_BIN = packages.folder_of(_ROOT, TAKT) / "node_modules/.bin"
CAO_BIN = packages.folder_of(_ROOT, CAO) / "venv/bin"

if __name__ == "__main__":
    system.install({"tmux": "tmux"})
    packages.once(_ROOT, TAKT, packages.from_npm)
    packages.once(_ROOT, CAO, partial(packages.from_pypi, options=["--compile-bytecode"]))  # as teamrun is installed
