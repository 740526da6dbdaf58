"""The folders and sockets that a command was refused. Only its own output tells of them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from teamrun.domain.sandbox import Policy, Refusal
from teamrun.host.sandbox.view import is_socket, within

MOST = 10
_LONGEST_LINE = 2000
_NOT_WRITTEN = re.compile(r"read-only file ?system|EROFS|operation not permitted|EPERM", re.IGNORECASE)
_NOT_CONNECTED = re.compile(r"connect|\bdial\b", re.IGNORECASE)
_OF_A_FOLDER = re.compile(r"mkdir|directory|folder", re.IGNORECASE)
_PATH = re.compile(r"""(?<=['"`\u2018])/[^'"`\u2019]+(?=['"`\u2019])|(?:(?<=unix://)|(?<![\w./:~-]))/[^\s'"`:;,()]+""")
_SPEAKER = re.compile(r"\s*(/[^:\0]+):( ?(?:line )?\d+:)?")
_SYSTEM = ("/proc", "/sys", "/dev")


def _paths(line: str) -> Iterator[str]:
    return (os.path.realpath(path.rstrip(".")) for path in _PATH.findall(line) if "\0" not in path)


def _without_speaker(line: str) -> str:
    """A line may begin with the path of the program or script that complains, which is not what it tried to write."""
    found = _SPEAKER.match(line)
    if found and os.path.isfile(found[1]) and (found[2] or os.access(found[1], os.X_OK)):  # noqa: PTH113 - any error
        return line[found.end() :]
    return line


def _folder_for(path: Path, *, is_folder: bool) -> Path:
    """The least that would have to be writable."""
    if missing := [above for above in path.parents if not os.path.lexists(above)]:
        return missing[-1]
    return path if is_folder or os.path.isdir(path) else path.parent  # noqa: PTH112 - it takes any error


def _may_be_offered(folder: str, policy: Policy) -> bool:
    """Not what is protected on purpose, nor a folder that holds such, as the user's home does."""
    protected = [*policy.unwritable, *policy.reserved, *policy.unreadable]
    holds_some = any(within(path, [folder]) for path in (*protected, *policy.writable))
    return not (holds_some or within(folder, [*protected, *policy.writable, *policy.layered, *_SYSTEM]))


def refusals_in(output: str, policy: Policy) -> list[Refusal]:
    found = []
    for line in (whole[:_LONGEST_LINE] for whole in output.splitlines()):
        words = _PATH.sub("", line)
        if _NOT_CONNECTED.search(words):
            sockets = [path for path in _paths(line) if is_socket(path) and not within(path, policy.sockets)]
            found += [Refusal(kind="socket", what=path) for path in sockets if not within(path, policy.unreadable)]
        elif _NOT_WRITTEN.search(words):
            for path in list(_paths(_without_speaker(line)))[-1:]:
                folder = str(_folder_for(Path(path), is_folder=bool(_OF_A_FOLDER.search(words))))
                found += [Refusal(kind="folder", what=folder)] * _may_be_offered(folder, policy)
    return list(dict.fromkeys(found))[:MOST]
