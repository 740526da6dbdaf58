"""Installs a pinned package once, into a folder that is named after it."""

import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from teamrun.host import conda
from tests.support import real_clis


def folder_of(root, package):
    return root / package.replace("/", "-").replace("=", "-")


def is_installed(root, package):
    return (folder_of(root, package) / "installed").exists()


def once(root, package, fill):
    """The package's folder. `fill(folder, package)` is called unless it has run to its end before."""
    folder = folder_of(root, package)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not is_installed(root, package):
            fill(folder, package)
            (folder / "installed").touch()
    return folder


def from_npm(folder, package):
    # Install scripts get a HOME of their own, because some unpack their program into it.
    npmrc = os.environ.get("NPM_CONFIG_USERCONFIG", str(Path.home() / ".npmrc"))
    real_clis.npm_install(folder, [package], HOME=str(folder / "home"), NPM_CONFIG_USERCONFIG=npmrc)


def from_pypi(folder, package, python=sys.executable, options=()):
    uv, venv = Path(sys.executable).with_name("uv"), folder / "venv"
    subprocess.run([uv, "venv", "--quiet", "--clear", "--python", python, venv], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", venv / "bin/python", *options, package], check=True)


def from_conda(folder, package):
    conda.install([package], folder / "conda")
