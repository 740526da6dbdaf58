"""The full-disk test, as a program, so that it can have a mount namespace of its own.

`tmpfs` fills a small disk. Where none can be mounted, `limit` has the system refuse the service's writes.
"""

import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.integration.recovery.conftest import Gate
from tests.support.product import Product, chain, new_project, step, until


@contextmanager
def filled(product):
    filler = product.home.root / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(2**20))
    try:
        yield "is full"
    finally:
        filler.unlink()


@contextmanager
def limited(product):
    service = psutil.Process(product.pid("service"))
    limits = service.rlimit(psutil.RLIMIT_FSIZE)
    service.rlimit(psutil.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield "history.db fails"
    finally:
        service.rlimit(psutil.RLIMIT_FSIZE, limits)


def main(folder, way):
    if way == "tmpfs":
        (disk := folder / "user" / "teamrun").mkdir(parents=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
    with Product(folder / "user") as product:
        gate, steps = Gate(folder), ["spec", "dev", "qa"]
        nodes = [step("spec"), step("dev", {"run": gate.command}), step("qa")]
        run = product.start(chain(*nodes), new_project(folder / "project"))
        gate.await_entries()
        recorded = run.timeline()
        with (filled if way == "tmpfs" else limited)(product) as cause:
            gate.open()
            until(lambda: len(run.acts(step="dev")) >= 3, "the agent to try to complete")
            assert run.wait()["stalled"]["reason"] == "machine-fault"
            assert cause in " ".join(product.cli("show", run.id, code=None).stdout.split())
        assert run.until(lambda view: view["status"] == "awaiting-finalization")["path"] == steps
        assert run.timeline()[: len(recorded)] == recorded
        assert [len(run.briefs(name)) for name in steps] == [1, 1, 1]


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
