"""Package caches of teamrun's own, one for each project: what an agent put into the user's would run unconfined."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from teamrun.store.files import write_atomically

_FOLDERS = {
    "XDG_CACHE_HOME": "cache",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
}


def prepare(project: Path, shell: Mapping[str, str]) -> Path:
    cache = Path(shell.get("XDG_CACHE_HOME") or Path(shell.get("HOME") or Path.home(), ".cache"))
    folder = cache.resolve() / "teamrun-packages" / hashlib.sha256(bytes(project)).hexdigest()[:12]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (ignored := folder.with_name(".gitignore")).exists():  # a home folder may be a checkout
        write_atomically(ignored, "*\n")
    return folder


def variables(folder: Path, _shell: Mapping[str, str]) -> dict[str, str]:
    return {name: str(folder / part) for name, part in _FOLDERS.items()}
