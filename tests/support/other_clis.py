"""The makers' own packages of the other agent CLIs, at pinned versions.

They take gigabytes, so each version is installed once, in the user's cache, for every checkout.
"""

import os
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from teamrun.service import conda
from tests.support import real_clis

NPM = {
    "opencode": "opencode-ai@1.19.5",
    "grok": "@xai-official/grok@1.0.41",
    "copilot": "@github/copilot@1.0.102",
    "gemini": "@google/gemini-cli@0.72.0",
    "kimi": "@moonshot-ai/kimi-code@2.1.0",
    "qwen": "@qwen-code/qwen-code@0.24.4",
}
PYPI = {"vibe": "mistral-vibe==3.0.2", "aider": "aider-chat==0.86.2"}
PYTHON = "python=3.12"
"""The one version that both of those take."""
PACKAGES = NPM | PYPI
EVERY_CLI = ("claude", "codex", *PACKAGES)
USUAL_CLIS = ("claude", "codex", "opencode", "grok")
SHARED = platformdirs.user_cache_path("teamrun-test-clis")


def _folder(package):
    return SHARED / package.replace("/", "-").replace("=", "-")


def _once(package, fill):
    folder = _folder(package)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            fill(folder, package)
            (folder / "installed").touch()
    return folder


def _from_npm(folder, package):
    # Install scripts get a HOME of their own, because some unpack their program into it.
    npmrc = os.environ.get("NPM_CONFIG_USERCONFIG", str(Path.home() / ".npmrc"))
    env = {"PATH": f"{real_clis.BIN}{os.pathsep}{os.environ['PATH']}", "HOME": str(folder / "home")}
    command = [real_clis.BIN / "npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run([*command, package], env=os.environ | env | {"NPM_CONFIG_USERCONFIG": npmrc}, check=True)


def _from_pypi(folder, package):
    python = _once(PYTHON, lambda prefix, _: conda.install([PYTHON], prefix))
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--clear", "--python", python / "bin/python", folder / "venv"], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder / "venv/bin/python", package], check=True)


def chosen(names):
    """From `all`, nothing for the usual ones, or names with commas between."""
    return EVERY_CLI if names == "all" else tuple(names.split(",")) if names else USUAL_CLIS


def install(names):
    for name in (name for name in names if name not in {"claude", "codex"}):
        _once(PACKAGES[name], _from_npm if name in NPM else _from_pypi)


def programs(name):
    """The folder that holds this CLI's commands."""
    folder = _folder(PACKAGES[name])
    if not (folder / "installed").exists():
        raise RuntimeError(f"{name} is not installed. Run: make fetch CLIS={name}")
    return folder / ("node_modules/.bin" if name in NPM else "venv/bin")
