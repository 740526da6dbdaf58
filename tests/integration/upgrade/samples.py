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
