"""Anthropic's sandbox runtime and its programs: fetched on first use, and tried before they are relied on."""

import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from filelock import FileLock

from teamrun.domain.errors import UnavailableError
from teamrun.host import conda

VERSION = "0.0.84"
INSTALL_SECONDS = 180
_PACKAGES = ["nodejs==24.16.0"]
_LINUX_PACKAGES = ["bubblewrap==0.11.1", "socat==1.8.1.3", "ripgrep==15.2.0"]
_BUILDS = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64"), ("Darwin", "x86_64")}
_LOCK_FILE = Path(__file__).with_name("runtime-lock.json")
FOLDER_VARIABLE = "TEAMRUN_SANDBOX_RUNTIME"


def folder(env: Mapping[str, str] = os.environ) -> Path:
    named = env.get(FOLDER_VARIABLE)
    return (Path(named) if named else platformdirs.user_cache_path("teamrun") / f"sandbox-{VERSION}").resolve()


def is_fetched(env: Mapping[str, str] = os.environ) -> bool:
    return (folder(env) / "complete").exists()


def fetch(env: Mapping[str, str] = os.environ, *, show_progress: bool = False) -> Path:
    """The runtime's folder. `env` is the user's, whose npm settings say where packages come from."""
    prefix = folder(env)
    if is_fetched(env):
        return prefix
    if (platform.system(), platform.machine()) not in _BUILDS:
        raise UnavailableError(f"There is no sandbox for {platform.system()} on {platform.machine()}.")
    try:
        (prefix / "empty").mkdir(parents=True, exist_ok=True)
        with FileLock(prefix / "lock"):
            if not is_fetched(env):
                if show_progress:
                    sys.stderr.write(f"Fetching the sandbox into {prefix}. This happens once.\n")
                packages = _PACKAGES + _LINUX_PACKAGES * (sys.platform == "linux")
                conda.install(packages, prefix / "programs", show_progress=show_progress)
                _install_library(prefix, env)
                (prefix / "complete").touch()
    except OSError as error:
        raise UnavailableError(f"The sandbox could not be fetched: {error}. Check space and permissions.") from None
    return prefix


def _install_library(prefix: Path, env: Mapping[str, str]) -> None:
    """The lock file pins each package by its hash, and leaves the registry to the user's settings."""
    shutil.copy(_LOCK_FILE, prefix / "package-lock.json")
    (prefix / "package.json").write_text(json.dumps(json.loads(_LOCK_FILE.read_text())["packages"][""]))
    programs = prefix / "programs" / "bin"
    command = [str(programs / "npm"), "ci", "--ignore-scripts", "--no-audit", "--loglevel=error", "--fetch-retries=0"]
    variables = {**env, "PATH": f"{programs}{os.pathsep}{os.defpath}"}
    try:
        subprocess.run(command, cwd=prefix, env=variables, capture_output=True, timeout=INSTALL_SECONDS, check=True)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        cause = " ".join((error.stderr or b"it took too long").decode(errors="replace").split())[:300]
        raise UnavailableError(f"npm could not fetch the sandbox runtime: {cause}. Try again online.") from None
