"""What the sandbox adds to a check and to the start of the real Claude Code, in turns with and without it."""

import statistics
import time

from tests.support.playbook import Playbook, complete, real_rig
from tests.support.product import chain, step

ROUNDS = 7


def _check(product, project):
    """From the end of one scripted agent's work, through the check `true`, to the next one's brief."""
    run = product.start(chain(step("dev", {}, check="true"), step("qa", {})), project)
    assert run.wait()["outcome"] == "passed", run.story()
    run.steer("finish")
    return run.acts("hear")[1]["at"] - run.acts("work")[0]["at"]


def _start(product, project):
    """From asking for a run to the first request to the model."""
    product.model.script = playbook = Playbook(lambda *_: [complete()])
    began = time.monotonic()
    run = product.start(chain({"id": "dev", "provider": "claude"}), project)
    assert run.wait()["path"] == ["dev"], run.story()
    run.steer("finish")
    return playbook.requests["dev", 1][0].at - began


def measure(rounds=ROUNDS):
    timings = {"A check": _check, "Claude Code's start": _start}
    times = {(name, confined): [] for name in timings for confined in (True, False)}
    with real_rig() as (product, project):
        for _ in range(1 + rounds):
            for (name, confined), taken in times.items():
                product.sandbox = confined
                product.configure({})
                taken.append(timings[name](product, project))
    figures = {}
    for name in timings:
        inside, outside = (statistics.median(times[name, confined][1:]) for confined in (True, False))
        figures[f"{name}: confined; unconfined; added (s)"] = f"{inside:.2f}; {outside:.2f}; {inside - outside:.2f}"
    return figures
