"""From a kill -9 of the service to the next agent hearing its brief, with the completion made meanwhile."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.product import Product, chain, new_project, step, until

ROUNDS = 7


def _round(product, project, folder):
    reached, release = folder / "reached", folder / "release"
    waits = {"run": f"mkfifo {release}; touch {reached}; cat {release}; rm {reached} {release}"}
    run = product.start(chain(step("dev", waits), step("qa"), mode="team"), project)
    run.until(lambda view: [agent["console"] for agent in view["agents"]] == ["working", "idle"])
    until(reached.exists)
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
        seconds = [_round(product, project, Path(folder)) for _ in range(ROUNDS)]
    return {
        "From kill -9 of the service to the next brief, median (s)": round(statistics.median(seconds), 2),
        "The slowest (s)": round(max(seconds), 2),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
