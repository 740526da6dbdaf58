"""What an agent's sandboxed commands may reach: package hosts and caches, plus the user's additions."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from teamrun.agents.provider import LaunchRequest

PACKAGE_HOSTS = ("*.com", "*.dev", "*.io", "*.net", "*.org")
"""Registries, their download hosts and what install scripts fetch. Loopback and private names stay closed."""

_INDEX_VARIABLE = re.compile(
    r"(PIP|UV)_(DEFAULT_|EXTRA_)?INDEX(_URL)?|(PIP|UV)_FIND_LINKS|(NPM|PNPM|BUN)_CONFIG_.*REGISTRY"
    r"|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY|CARGO_REGISTRIES_.*_INDEX|GOPROXY",
    re.IGNORECASE,
)
_INDEX_FILES = (
    *(".npmrc", ".yarnrc.yml", ".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"),
    *(".cargo/config.toml", ".config/go/env", "Library/Application Support/pip/pip.conf", "/etc/pip.conf"),
)
_URL = re.compile(r"https?://[^\s\"',|]+")
_COMMENT = re.compile(r"^\s*[#;].*", re.MULTILINE)

_CACHES_IN_HOME = (
    *(".npm", ".yarn/berry", ".local/share/pnpm/store", ".bun/install/cache", ".cargo/registry", ".cargo/git"),
    *("go/pkg", ".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages"),
)
_CACHE_VARIABLES = (
    *("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE"),
    *("YARN_CACHE_FOLDER", "CARGO_TARGET_DIR", "GOCACHE", "GOMODCACHE"),
)


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def configured_indexes(env: Mapping[str, str]) -> list[SplitResult]:
    """The package indexes in the user's variables and own files. A repository's files never widen the sandbox."""
    texts = [value for name, value in env.items() if _INDEX_VARIABLE.fullmatch(name)]
    for name in _INDEX_FILES:
        with suppress(OSError):
            texts.append(_COMMENT.sub("", (home(env) / name).read_text(errors="replace")))
    return list(_valid_urls("\n".join(texts)))


def _valid_urls(text: str) -> Iterator[SplitResult]:
    for match in _URL.findall(text):
        with suppress(ValueError):
            url = urlsplit(match)
            if url.hostname and url.port != 0:
                yield url


def writable_folders(request: LaunchRequest) -> list[Path]:
    """Package caches and the user's additions. They are created, because a sandbox can open only what exists."""
    env = request.env
    cache = env.get("XDG_CACHE_HOME") or ".cache"
    names = [cache, *_CACHES_IN_HOME, *(env[name] for name in _CACHE_VARIABLES if env.get(name))]
    if sys.platform == "darwin":
        names.append("Library/Caches")
    names += [name.removeprefix("~/") for name in request.sandbox.folders]
    folders = [(home(env) / name).resolve() for name in names]
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def repository_folders(request: LaunchRequest) -> list[Path]:
    """Everything that a read-only step must leave alone."""
    return list(dict.fromkeys([request.workspace, request.repository, *request.git_folders]))
