"""The makers' own packages of the other agent CLIs, at pinned versions.

They take gigabytes, so each version is installed once, in the user's cache, for every checkout.
"""

import platformdirs

from teamrun.host import conda
from tests.support import packages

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


def _from_pypi(folder, package):
    prefix = packages.once(SHARED, PYTHON, lambda prefix, _: conda.install([PYTHON], prefix))
    packages.from_pypi(folder, package, prefix / "bin/python")


def chosen(names):
    """From `all`, nothing for one CLI of each driver, or names with commas between."""
    return EVERY_CLI if names == "all" else tuple(names.split(",")) if names else USUAL_CLIS[:3]


def install(names):
    for name in (name for name in names if name not in {"claude", "codex"}):
        packages.once(SHARED, PACKAGES[name], packages.from_npm if name in NPM else _from_pypi)


def programs(name):
    """The folder that holds this CLI's commands."""
    if not packages.is_installed(SHARED, PACKAGES[name]):
        raise RuntimeError(f"{name} is not installed. Run: make fetch CLIS={name}")
    return packages.folder_of(SHARED, PACKAGES[name]) / ("node_modules/.bin" if name in NPM else "venv/bin")
