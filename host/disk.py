"""Whether the home's disk is full."""

import shutil

from teamrun.store.home import Home

FULL_DISK_BYTES = 2**20


def disk_is_full(home: Home) -> bool:
    return shutil.disk_usage(home.root).free < FULL_DISK_BYTES
