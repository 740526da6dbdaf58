"""The makers' own package managers and hook installers, at pinned versions, for projects that the tests make."""

import os
import sys
from pathlib import Path

import platformdirs

from tests.support import packages, real_clis

NPM = {"pnpm": "pnpm@12.31.0", "husky": "husky@9.1.7"}
PYPI = {"poetry": "poetry==2.5.4", "setuptools": "setuptools==84.2.1"}
SHARED = platformdirs.user_cache_path("teamrun-test-tools")
UV = Path(sys.executable).with_name("uv")


def install():
    for pinned, fill in ((NPM, packages.from_npm), (PYPI, packages.from_pypi)):
        for package in pinned.values():
            packages.once(SHARED, package, fill)


def folder_of(name):
    package = (NPM | PYPI)[name]
    if not packages.is_installed(SHARED, package):
        raise RuntimeError(f"{name} is not installed. Run: make fetch")
    return packages.folder_of(SHARED, package)


def environment(folder):
    """node, npm, pnpm, husky, python3, uv and poetry, which ask no network. `folder` gets links to some of them."""
    folder.mkdir()
    (folder / "uv").symlink_to(UV)
    (folder / "poetry").symlink_to(folder_of("poetry") / "venv/bin/poetry")
    path = [folder, *(folder_of(name) / "node_modules/.bin" for name in NPM), real_clis.BIN, "/usr/bin", "/bin"]
    offline = {"UV_OFFLINE": "1", "npm_config_offline": "true", "npm_config_update_notifier": "false"}
    return offline | {"PATH": os.pathsep.join(map(str, path)), "POETRY_KEYRING_ENABLED": "false"}
