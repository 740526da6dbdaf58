"""A folder of the project as detection sees it, and what detection makes of one."""

import json
import re
import shutil
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from teamrun.domain.errors import BadInputError
from teamrun.store.text import read_bytes

_DOES_NOTHING = re.compile(r"""(?:echo (?:"[^"]*"|'[^']*'|[^&;|"'\n])*+|exit \d|true|[:&;\s])*+""")
_HIDES_FAILURE = re.compile(r"(?:\|\||;)\s*(?:true|:|exit 0|echo [^&;|\n]*)\s*$")


@dataclass(frozen=True)
class Way:
    """One way to run one toolchain's tests."""

    check: str
    source: str
    """The file that it was read from."""
    setup: str = ""


@dataclass
class Folder:
    path: Path
    files: list[str]
    """Those in it and below it that git does not ignore."""
    env: Mapping[str, str]
    ci: Mapping[str, str] = field(default_factory=dict)
    """The commands that CI runs here, each with its file."""
    prefix: str = ""
    """Its place in the project, with a slash at the end. Empty for the top."""
    notes: list[str] = field(default_factory=list)

    def below(self, name: str) -> "Folder":
        files = [file.removeprefix(f"{name}/") for file in self.files if file.startswith(f"{name}/")]
        return Folder(self.path / name, files, self.env, prefix=f"{self.prefix}{name}/", notes=self.notes)

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self.files), None)

    def matching(self, *patterns: str) -> list[str]:
        """A `*` also matches slashes."""
        return [file for file in self.files if any(fnmatchcase(file, pattern) for pattern in patterns)]

    def has_program(self, program: str) -> bool:
        return bool(shutil.which(program, path=self.env.get("PATH", "")))

    def text(self, name: str) -> str:
        with suppress(BadInputError):
            return read_bytes(self.path / name).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return ""

    def parsed(self, name: str, parse: Callable[[str], object] | None = None) -> object:
        """None if the file is missing or faulty."""
        try:
            read = parse or (json.loads if name.endswith(".json") else tomllib.loads)
            return read(self.text(name)) if name in self.files else None
        except (ValueError, RecursionError):
            self.note(name, "cannot be read, so nothing is taken from it. Mend its syntax.")
            return None

    def note(self, name: str, remark: str) -> None:
        if (note := f"{self.prefix}{name} {remark}") not in self.notes:
            self.notes.append(note)

    def require(self, program: str, manifest: str) -> None:
        if not self.has_program(program):
            self.note(manifest, f"needs `{program}`, which is not on PATH. Install it.")


def can_fail(script: str) -> bool:
    """Whether a script's exit code says anything about the work."""
    return not (_DOES_NOTHING.fullmatch(script) or _HIDES_FAILURE.search(script))


def table(data: object, *keys: str) -> dict[str, Any]:
    """The table at these keys. Empty if a file has anything else there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
