"""`python -m bench [NAME...]` runs the named benchmarks, or all, one after another."""

import importlib
import pkgutil
import sys
from pathlib import Path

from bench import machine

NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if not module.name.startswith("_") and module.name != "peers"  # which `make peers` installs and runs
]


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    print(machine())
    for name in names or sorted(NAMES, key=lambda each: each != "handoff"):
        print(f"\n{name}", flush=True)
        for label, figure in importlib.import_module(f"bench.{name}").measure().items():
            print(f"  {label:<78} {figure}", flush=True)


main(sys.argv[1:])
