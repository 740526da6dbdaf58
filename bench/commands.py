"""What a person waits for at the command line, and what an idle service holds."""

import statistics
import time

from bench._readings import resident_mb, seconds
from tests.support.playbook import Playbook, complete, real_rig
from tests.support.product import chain, step

REPEATS = 5


def _seconds(product, project, *arguments):
    return round(statistics.median(seconds(product.cli, *arguments, cwd=project) for _ in range(REPEATS)), 3)


def _to_first_request(product, project, *, cold):
    if cold:
        product.cli("stop")
    product.model.script = playbook = Playbook(lambda *_: [complete(qaPassed=True)])
    began = time.monotonic()
    product.cli("run", "build-then-verify", "a task", "--finish", cwd=project)
    return playbook.requests["dev", 1][0].at - began


def measure():
    with real_rig() as (product, project):
        cold, warm = (
            round(statistics.median(_to_first_request(product, project, cold=cold) for _ in range(REPEATS)), 2)
            for cold in (True, False)
        )
        run = product.json("runs", cwd=project)[0]["id"]
        product.start(chain({"id": "ask", "kind": "wait"}, step("dev")), project).wait()
        return {
            "`teamrun run` to Claude Code's first model request, nothing running (s)": cold,
            "The same with the service up (s)": warm,
            "`teamrun --help` (s)": _seconds(product, project, "--help"),
            "`teamrun runs` (s)": _seconds(product, project, "runs"),
            "`teamrun show` (s)": _seconds(product, project, "show", run),
            "Host, service and Temporal after these runs, with one idle, resident (MB)": resident_mb(product),
        }
