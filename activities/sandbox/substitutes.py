"""Copies of the user's settings, less the logins in them, for a sandbox to see in their place. Only Linux can."""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from teamrun.activities.sandbox.caches import Caches
from teamrun.domain.sandbox.mixed_logins import Sieve, mixed_logins, sifted, without_git_logins
from teamrun.store.files import write_atomically


def _texts(file: Path, sieve: Sieve) -> tuple[str, str]:
    """All of it, and what may be seen. Both are empty if its own program could not read it either."""
    try:
        text = file.read_bytes().decode("utf-8-sig", "surrogateescape") if file.is_file() else ""
        return text, text and sifted(text, sieve)
    except (OSError, ValueError):
        return "", ""


def _copy(caches: Caches, file: str, text: str) -> str:
    copy, content = caches.folder / "settings" / hashlib.sha256(os.fsencode(file)).hexdigest()[:12], os.fsencode(text)
    if not copy.exists() or copy.read_bytes() != content:
        write_atomically(copy, content)
    return str(copy)


def for_package_managers(caches: Caches, user: Path, shell: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The files to hide, and their copies. A harmless file is copied too, since a login may be written into it."""
    hidden, copies = [], {}
    for path, sieve in mixed_logins(str(user), shell).items():
        file = os.path.realpath(path)
        text, kept = _texts(Path(file), sieve)
        if sys.platform == "linux" and text:
            copies[file] = _copy(caches, file, kept)
        if sys.platform == "linux" or not text or kept != text:
            hidden.append(file)
    return hidden, copies


def for_git(caches: Caches, files: Iterable[str]) -> dict[str, str]:
    """Git cannot work without its settings, so they are never hidden."""
    texts = {file: _texts(Path(file), without_git_logins) for file in set(files) if sys.platform == "linux"}
    return {file: _copy(caches, file, kept) for file, (text, kept) in texts.items() if kept != text}
