"""From a kill -9 of the service to the next agent hearing its brief, with the completion made meanwhile."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.product import Product, chain, new_project, step, until

ROUNDS = 5
MOMENTS = {"while an agent works": 0.5, "in the middle of a workflow task": 0}
"""Each with the pause between the run's last news and the kill."""


def _round(product, project, folder, pause):
    reached, release = folder / "reached", folder / "release"
    waits = {"run": f"mkfifo {release}; touch {reached}; cat {release}; rm {reached} {release}"}
    run = product.start(chain(step("dev", waits), step("qa"), mode="team"), project)
    run.until(lambda view: [agent["console"] for agent in view["agents"]] == ["working", "idle"])
    until(reached.exists)
    time.sleep(pause)
    service, killed = psutil.Process(product.pid("service")), time.time()
    service.kill()
    release.write_text("")
    [heard] = until(lambda: run.acts("hear", "qa"))
    assert run.wait()["path"] == ["dev", "qa"], run.story()
    run.steer("finish")
    return heard["at"] - killed


def measure() -> dict:
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder, "user")) as product:
        project = new_project(Path(folder, "project"))
        return {
            f"From kill -9 of the service {moment} to the next brief (s)": round(
                statistics.median(_round(product, project, Path(folder), pause) for _ in range(ROUNDS)), 2
            )
            for moment, pause in MOMENTS.items()
        }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
