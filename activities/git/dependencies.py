"""Tells dependencies and caches, which a tool can make again, from other ignored files."""

import os
import re
from fnmatch import translate
from pathlib import Path

from teamrun.activities.git.text import folders_above

_NAMES = (
    *("node_modules", "bower_components", ".pnpm-store", ".pnp.*", "install-state.gz", ".eslintcache", "*.tsbuildinfo"),
    *(".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".vite", ".nyc_output"),
    *("__pycache__", "__pypackages__", "*.pyc", "*.egg-info", ".eggs", ".tox", ".nox", ".hypothesis", ".*_cache"),
    *(".gradle", ".dart_tool", ".stack-work", "dist-newstyle", ".zig-cache", "Pods", ".direnv", ".cache", ".DS_Store"),
)
_NAME = re.compile("|".join(map(translate, _NAMES)))
_PLACES = ("/.yarn/cache", "/.yarn/unplugged", "/vendor/bundle", "/.terraform/providers", "/.terraform/modules")
_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
"""Each is found in a folder of dependencies or a cache, whatever that is called."""
_VENDOR_MARKS = ("composer/installed.json", "modules.txt")


def is_dependency(path: Path) -> bool:
    named = _NAME.fullmatch(path.name) or str(path).endswith(_PLACES)
    marks = (*_MARKS, *_VENDOR_MARKS) if path.name == "vendor" else _MARKS
    return bool(named) or any(os.path.lexists(path / mark) for mark in marks)


def is_in_dependencies(root: Path, path: str) -> bool:
    return any(is_dependency(root / each) for each in (*folders_above(path), path))


def is_installed(path: Path) -> bool:
    """A folder of packages, which a check does not make for itself as it does a cache."""
    is_packages = path.name in {"node_modules", "vendor"} or str(path).endswith(_PLACES)
    return (is_packages and is_dependency(path)) or os.path.lexists(path / "pyvenv.cfg")
