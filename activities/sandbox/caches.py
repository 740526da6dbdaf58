"""Package caches of teamrun's own, one for each project: what an agent put into the user's would run unconfined."""

import hashlib
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from teamrun.store.files import write_atomically

_FOLDERS = {
    "XDG_CACHE_HOME": "cache",
    "PIP_CACHE_DIR": "cache/pip",
    "UV_CACHE_DIR": "cache/uv",
    "POETRY_CACHE_DIR": "cache/pypoetry",
    "npm_config_cache": "cache/npm",
    "pnpm_config_store_dir": "cache/pnpm-store",
    "PNPM_HOME": "cache/pnpm-home",  # for the version of itself that a project pins
    "YARN_GLOBAL_FOLDER": "cache/yarn-global",
    "BUN_INSTALL_CACHE_DIR": "cache/bun",
    "DENO_DIR": "cache/deno",
    "GOCACHE": "cache/go-build",
    "GOPATH": "cache/go",
    "GOMODCACHE": "cache/go/pkg/mod",
    "NUGET_PACKAGES": "cache/nuget",
    "COMPOSER_CACHE_DIR": "cache/composer",
    "CARGO_HOME": "cargo",
    "GRADLE_USER_HOME": "gradle",
    "UV_CREDENTIALS_DIR": "uv",
}
# These programs write a cache or a lock beside their settings: the variable, the usual folder, and the settings.
_SETTINGS = {
    "cargo": ("CARGO_HOME", ".cargo", ("config.toml", "config")),
    "gradle": ("GRADLE_USER_HOME", ".gradle", ("gradle.properties", "init.gradle", "init.d", "jdks")),
    "uv": ("UV_CREDENTIALS_DIR", ".local/share/uv/credentials", ("credentials.toml",)),
}
# What the user has installed into their own cache stays in use, read-only.
_INSTALLED = {"PLAYWRIGHT_BROWSERS_PATH": "ms-playwright", "CYPRESS_CACHE_FOLDER": "Cypress"}


class Caches:
    def __init__(self, project: Path, shell: Mapping[str, str]) -> None:
        self._shell = shell
        self._home = Path(shell.get("HOME") or Path.home())
        usual = self._home / ("Library/Caches" if sys.platform == "darwin" else ".cache")
        self._users = Path(shell.get("XDG_CACHE_HOME") or usual).resolve()
        self.folder = self._users / "teamrun-packages" / hashlib.sha256(bytes(project)).hexdigest()[:12]
        """No sandbox can write here, so none can put a link in the place of a folder in it."""
        self.writable = [self.folder / name for name in ("cache", *_SETTINGS)]

    def prepare(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (ignored := self.folder.with_name(".gitignore")).exists():  # a home folder may be a checkout
            write_atomically(ignored, "*\n")
        for folder in self.writable:
            folder.mkdir(exist_ok=True)
        for program, (_, _, names) in _SETTINGS.items():
            for name in names:
                if (original := self.users_folder(program) / name).exists():
                    with suppress(FileExistsError):
                        (self.folder / program / name).symlink_to(original)

    def users_folder(self, program: str) -> Path:
        variable, usual, _ = _SETTINGS[program]
        if data := self._shell.get("XDG_DATA_HOME"):
            usual = usual.replace(".local/share", data)
        return Path(self._shell.get(variable) or self._home / usual)

    def variables(self, workspace: Path, *, is_users: bool) -> dict[str, str]:
        """`is_users` says that the workspace is a checkout of the user's, with the environments that they made."""
        own = {name: str(self.folder / part) for name, part in _FOLDERS.items()}
        own |= {name.upper(): own[name] for name in own if name.upper() in self._shell}
        own["UV_LINK_MODE"] = "copy"  # no hard link crosses a mount, and uv would warn of that each time
        own |= {"npm_config_update_notifier": "false", "npm_config_progress": "false"}  # both would bury a failure
        maven = f"-Dmaven.repo.local={self.folder / 'cache/maven'}"
        if " " not in maven:
            own["MAVEN_OPTS"] = f"{self._shell.get('MAVEN_OPTS', '')} {maven}".strip()
        if (workspace / "pnpm-lock.yaml").exists():  # for pnpm 10 and older. npm would warn of it.
            own["npm_config_store_dir"] = own["pnpm_config_store_dir"]
        installed = _INSTALLED | ({"POETRY_VIRTUALENVS_PATH": "pypoetry/virtualenvs"} if is_users else {})
        for name, part in installed.items():
            if name not in self._shell and (self._users / part).is_dir():
                own[name] = str(self._users / part)
        return own
