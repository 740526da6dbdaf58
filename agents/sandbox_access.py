"""What an agent's sandboxed commands may reach: public hosts and package caches, plus the user's additions."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

from teamrun.agents.programs import home, is_on_path
from teamrun.agents.provider import LaunchRequest

PUBLIC_HOSTS = ("*.com", "*.dev", "*.io", "*.net", "*.org")
"""Most of the internet: install scripts fetch from anywhere, and nobody is there to allow one more host.

A list of registries would break builds and still let data out, since registries and code hosts take uploads.
What this does keep closed is `localhost`, bare addresses and names such as `.local` and `.internal`.
"""

_INDEX_VARIABLE = re.compile(
    r"(PIP|UV)_(DEFAULT_|EXTRA_)?INDEX(_URL)?|(PIP|UV)_FIND_LINKS|(NPM|PNPM|BUN)_CONFIG_.*REGISTRY"
    r"|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY|CARGO_REGISTRIES_.*_INDEX|GOPROXY",
    re.IGNORECASE,
)
_INDEX_FILES = (
    *(".npmrc", ".yarnrc.yml", ".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"),
    *(".cargo/config.toml", ".config/go/env", "Library/Application Support/pip/pip.conf", "/etc/pip.conf"),
)
_URL_HOST = re.compile(r"https?://(?:[^/\s]*@)?([\w.-]+(?::\d+)?)")
_COMMENT = re.compile(r"^\s*[#;].*", re.MULTILINE)

# Program: the variable that moves its folder, the folder, and the caches in it. Never its settings or its bin.
_TOOL_CACHES = {
    "npm": ("npm_config_cache", ".npm", [""]),
    "yarn": ("YARN_GLOBAL_FOLDER", ".yarn/berry", [""]),
    "pnpm": ("PNPM_HOME", "Library/pnpm" if sys.platform == "darwin" else ".local/share/pnpm", ["store"]),
    "bun": ("BUN_INSTALL", ".bun", ["install/cache"]),
    "cargo": ("CARGO_HOME", ".cargo", ["registry", "git"]),
    "go": ("GOPATH", "go", ["pkg"]),
    "mvn": ("MAVEN_USER_HOME", ".m2", ["repository", "wrapper"]),
    "java": ("GRADLE_USER_HOME", ".gradle", ["caches", "wrapper", "daemon", "native", ".tmp"]),
    "dotnet": ("NUGET_PACKAGES", ".nuget/packages", [""]),
}
_CACHE_VARIABLES = (
    *("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "NPM_CONFIG_CACHE"),
    *("YARN_CACHE_FOLDER", "CARGO_TARGET_DIR", "GOCACHE", "GOMODCACHE"),
)


def user_hosts(request: LaunchRequest) -> list[str]:
    """The user's hosts and package indexes, each with its port if it names one.

    Only the user's variables and files count: a repository never widens the sandbox.
    """
    texts = [value for name, value in request.env.items() if _INDEX_VARIABLE.fullmatch(name)]
    for name in _INDEX_FILES:
        with suppress(OSError):
            texts.append(_COMMENT.sub("", (home(request.env) / name).read_text(errors="replace")))
    return list(dict.fromkeys([*_URL_HOST.findall("\n".join(texts)), *request.sandbox.hosts]))


def user_folders(request: LaunchRequest) -> list[Path]:
    return [(home(request.env) / name.removeprefix("~/")).resolve() for name in request.sandbox.folders]


def writable_folders(request: LaunchRequest) -> list[Path]:
    """Package caches and the user's folders. They are created, because a sandbox can open only what exists."""
    folders = [(home(request.env) / name).resolve() for name in _caches(request.env)] + user_folders(request)
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def _caches(env: Mapping[str, str]) -> Iterator[Path]:
    yield Path(env.get("XDG_CACHE_HOME") or ".cache")
    if sys.platform == "darwin":
        yield Path("Library/Caches")
    yield from (Path(env[name]) for name in _CACHE_VARIABLES if Path(env.get(name, "")).is_absolute())
    for program, (variable, default, caches) in _TOOL_CACHES.items():
        if is_on_path(program, env):
            folder = (env.get(variable) or default).split(os.pathsep)[0]
            yield from (Path(folder, cache) for cache in caches)


def protected_folders(request: LaunchRequest) -> list[Path]:
    """Unwritable even inside a writable folder: teamrun's programs, loaded skills, a read-only step's repository."""
    programs = platformdirs.user_cache_path("teamrun")
    repository = [request.workspace, request.repository, *request.git_folders] if request.read_only else []
    return [folder for folder in dict.fromkeys([programs, *request.skills, *repository]) if folder.exists()]
