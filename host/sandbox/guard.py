"""Keeps a running sandbox's mounts whole. Linux only.

Linux lifts a mount when its file is replaced from outside, as `git config` does. And a socket may be made at any time.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from teamrun.host.sandbox import mounts, view

_ESCAPED = re.compile(rb"\\([0-7]{3})")


class Guard:
    def __init__(self, pid: int, policy: Mapping[str, Any]) -> None:
        self._pid = pid
        self._allowed_sockets = policy["sockets"]
        wanted = dict.fromkeys([*policy["unwritable"], *policy["reserved"]], "protect")
        wanted |= dict.fromkeys(policy["unreadable"], "hide") | policy["substitutes"]
        self._table = os.open(f"/proc/{pid}/mountinfo", os.O_RDONLY)
        self._mounted = self._read_table()
        self._kept = {path: action for path, action in wanted.items() if path in self._mounted}
        # A folder that the sandbox can write is not pinned, so a credential that is made there has to be looked for.
        self._kept |= {
            path: "hide"
            for path in policy["unreadable"]
            if view.within(path, policy["writable"]) and not os.path.lexists(path)
        }

    def fileno(self) -> int:
        """It has an exceptional condition as soon as the sandbox's mounts have changed."""
        return self._table

    def mounts_changed(self) -> None:
        self._mounted = self._read_table()
        self.mend()

    def _read_table(self) -> set[str]:
        with open(self._table, "rb", closefd=False) as table:
            table.seek(0)
            points = [line.split(b" ")[4] for line in table]
        return {os.fsdecode(_ESCAPED.sub(lambda found: bytes([int(found[1], 8)]), point)) for point in points}

    def _is_in_sight(self, path: str) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.lstat(path), os.lstat(f"/proc/{self._pid}/root{path}"))
        return False

    def mend(self) -> None:
        with suppress(OSError):  # the command has ended, or the file has gone again
            lifted = {path: self._kept[path] for path in self._kept.keys() - self._mounted}
            lifted |= {path: "hide" for path in view.sockets({}) if not view.within(path, self._allowed_sockets)}
            if changes := [(action, path) for path, action in lifted.items() if self._is_in_sight(path)]:
                mounts.change(self._pid, changes)
