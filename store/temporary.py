"""The service's temporary files. They lie in the home, where those that a kill left behind can be found."""

import shutil
import tempfile
import time
from contextlib import suppress

from teamrun.store.home import Home

ABANDONED_SECONDS = 24 * 3600
"""A git command outlives a killed service, and may still be working on an index here."""


def sweep(home: Home) -> None:
    for folder in home.temporary.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(folder)


def keep_in(home: Home) -> None:
    """Moves only this process's temporary files into the home: agents and checks keep their own TMPDIR."""
    with suppress(OSError):  # a full disk is named elsewhere, and must not keep the service from starting
        home.temporary.mkdir(exist_ok=True)
        tempfile.tempdir = str(home.temporary)
    sweep(home)
