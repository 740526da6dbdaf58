"""Browser tools for a step: Playwright's MCP server, driving a Chromium or Chrome that is already installed."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from filelock import FileLock

from teamrun.agents import programs
from teamrun.domain.errors import BadInputError, UnavailableError
from teamrun.domain.settings import McpServer

SERVER = "browser"
VERSION = "0.0.86"
BROWSER_VARIABLE = "TEAMRUN_BROWSER"
INSTALL_SECONDS = 180
_BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


def _first_found(names: tuple[str, ...], env: Mapping[str, str], remedy: str) -> str:
    for name in names:
        if found := programs.find_program(name, env):
            return found
    raise BadInputError(f"Verify in browser needs {remedy}")


def find_browser(env: Mapping[str, str]) -> str:
    if named := env.get(BROWSER_VARIABLE):
        return _first_found((named,), env, f"a browser, and {named} is no program. Mend {BROWSER_VARIABLE}.")
    remedy = f"Chromium or Chrome. Install one (sudo apt install chromium), or name it in {BROWSER_VARIABLE}."
    return _first_found(_BROWSERS, env, remedy)


def find_node(program: str, env: Mapping[str, str]) -> str:
    return _first_found((program,), env, f"Node.js 20 or newer, and `{program}` is not on PATH. Install Node.js.")


def folder() -> Path:
    return platformdirs.user_cache_path("teamrun") / f"playwright-mcp-{VERSION}"


def install_server(env: Mapping[str, str]) -> Path:
    """Fetched on first use, away from the workspace, whose `.npmrc` must not choose what runs outside the sandbox."""
    prefix = folder()
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix / "lock"):
        if not (prefix / "complete").exists():
            command = [find_node("npm", env), "install", f"--prefix={prefix}", "--ignore-scripts", "--no-audit"]
            command += ["--loglevel=error", "--fetch-retries=0", f"@playwright/mcp@{VERSION}"]
            try:
                subprocess.run(command, cwd=prefix, env=env, capture_output=True, timeout=INSTALL_SECONDS, check=True)
            except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
                cause = " ".join((error.stderr or b"it took too long").decode(errors="replace").split())[:300]
                raise UnavailableError(
                    f"npm could not fetch Playwright's MCP server: {cause}. Try again online."
                ) from None
            (prefix / "complete").touch()
    return prefix / "node_modules" / "@playwright" / "mcp" / "cli.js"


def server(env: Mapping[str, str], workspace: Path, output: Path, *, confined: bool = False) -> McpServer:
    """Raises with whatever is missing. Screenshots and logs go to `output`, not into the workspace."""
    options = [f"--executable-path={find_browser(env)}", "--headless", "--isolated", f"--output-dir={output}"]
    if confined or os.geteuid() == 0:
        options.append("--no-sandbox")  # its own cannot be made inside ours, nor by root
    return McpServer(
        command=find_node("node", env), args=[str(install_server(programs.outside(workspace, env))), *options]
    )
