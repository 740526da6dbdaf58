"""Every process that the campaign started, whatever it does to get away. This uses none of teamrun's marks.

On Linux the campaign is a subreaper: a descendant that loses its parent becomes the campaign's child, not init's.
"""

import ctypes
import os
import re
import sys
from contextlib import suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


def _adopt_orphans(wanted):
    if sys.platform == "linux":
        assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(wanted), 0, 0, 0) == 0


def _described(processes):
    """The command line and folder of those that are alive."""
    found = {}
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            facts = process.as_dict(["status", "cmdline", "cwd"])
            if facts["status"] != psutil.STATUS_ZOMBIE:
                found[process] = f"{process.pid}, {' '.join(facts['cmdline'] or ())[:2000]} in {facts['cwd']}"
    return found


class Descendants:
    """Use it in a `with` block, which kills those that are left."""

    def __enter__(self):
        self._earlier = set(psutil.Process().children())
        _adopt_orphans(wanted=True)
        return self

    def __exit__(self, *_):
        _adopt_orphans(wanted=False)
        for process in self.alive():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        for child in self._children():
            with suppress(ChildProcessError):
                os.waitpid(child.pid, os.WNOHANG)

    def alive(self):
        found = set(children := self._children())
        for child in children:
            with suppress(psutil.NoSuchProcess):
                found.update(child.children(recursive=True))
        return _described(found)

    def orphans_in(self, folder):
        """Those that have lost their parent, and run in the folder or name it."""
        named = re.compile(rf"{re.escape(str(folder))}\b")
        return {process: words for process, words in _described(self._children()).items() if named.search(words)}

    def _children(self):
        return set(psutil.Process().children()) - self._earlier
