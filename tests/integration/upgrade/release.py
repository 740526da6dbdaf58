"""A released teamrun, installed from this repository's history, and upgraded in place."""

import subprocess
import sysconfig
import venv
from pathlib import Path

from tests.integration.packaging.install import CHECKOUT
from tests.support.product import Product

RELEASES = {"0.2": "c618262"}


def of_the_release(folder, settings=None, env=None):
    """0.2 knows one way to go without a sandbox, and its host has none."""
    return Product(folder, {"permissions": "full"} | (settings or {}), env, sandbox=True)


class Install:
    """It borrows the libraries of the environment that the tests run in."""

    def __init__(self, folder, commit):
        released, self._source, self.program = folder / "released", folder / "source", folder / "teamrun"
        released.mkdir(parents=True)
        archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True, check=False)
        assert not archive.returncode, f"This test needs the commit {commit}. Fetch the whole history."
        subprocess.run(["tar", "-x"], cwd=released, input=archive.stdout, check=True)
        self._source.symlink_to(released / "src")
        venv.create(folder / "venv", symlinks=True)
        libraries = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
        (libraries / "teamrun.pth").write_text(f"{self._source}\n{sysconfig.get_path('purelib')}\n")
        self.program.write_text(f'#!/bin/sh\nexec {folder}/venv/bin/python -P -m teamrun "$@"\n')
        self.program.chmod(0o755)

    def upgrade(self):
        self._source.unlink()
        self._source.symlink_to(CHECKOUT / "src")
