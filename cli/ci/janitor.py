"""A process that ends and removes a home once its standard input closes, and so also if its starter is killed."""

import shutil
import signal
import sys
from pathlib import Path

from teamrun.host import control
from teamrun.store.home import Home

if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # a cancelled job may signal all that it started
        signal.signal(number, lambda *_: None)
    sys.stdin.read()
    try:
        control.stop(Home.from_environment())
    finally:  # it holds keys
        shutil.rmtree(Path(sys.argv[1]), ignore_errors=True)
