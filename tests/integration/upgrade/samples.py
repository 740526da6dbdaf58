"""What releases have stored: a database as SQL, or a whole backup."""

import sqlite3
import tarfile
from contextlib import closing

from teamrun.store.keys import Keys
from tests.integration.upgrade.record import FOLDER, SAMPLES

EVERY_SAMPLE = sorted(SAMPLES.iterdir())


def unpack(sample, home, folder):
    """Into a home, as the release left it."""
    home.create()
    if sample.suffix == ".sql":
        Keys(home).create()
        with closing(sqlite3.connect(home.history)) as database:
            database.executescript(sample.read_text().replace(FOLDER, str(folder)))
    else:
        with tarfile.open(sample) as archive:
            archive.extractall(home.root, filter="tar")


def like(old, new):
    """`new`, less the fields that were added since `old` was written."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: like(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(like, old, new))
    return new
