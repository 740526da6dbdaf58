"""The merge queue and many items, with scripted agents.

`python -m bench.split [ITEMS [CHECK_SECONDS [MANY]]]`.
"""

import json
import re
import sys
import tempfile
import time
from datetime import datetime
from itertools import accumulate

from bench._readings import cpu_seconds, look_up
from tests.support.product import Product, chain, new_project, step
from tests.support.runs import project_settings

PARALLEL = 4
FEW_FILES = 40
"""With these the project stops growing, and so does what it takes to check it out."""
PAYLOAD_LIMIT = 2 << 20
SAMPLE_SECONDS = 0.25
_KEPT = "select count(*) from entries where run = ? and json_extract(body, '$.kind') = 'item-kept'"
_MOVING = "select json_extract(view, '$.moving') from runs where id = ?"
_ITEM = re.compile(r"## Your item: (\S+)")


def _team(count, parallel, files):
    """Each item writes one of that many files."""
    each = chain(step("dev", {"run": f"echo $TEAMRUN_ITEM > part-$((${{TEAMRUN_ITEM#part-}} % {files})).txt"}))
    items = [{"id": f"part-{number}", "task": f"Write part {number}."} for number in range(count)]
    return chain({"id": "build", "kind": "team", "team": each, "each": items, "parallel": parallel})


def _require_all_kept(run, count):
    view = run.steer("finish")
    assert [item["status"] for item in view["items"]] == ["kept"] * count, run.story()


def _seconds_in_queue(run):
    """For each item, from its agent's completion to its landing."""
    names = {act["conversation"]: found[1] for act in run.acts("hear") if (found := _ITEM.search(act["text"]))}
    done = {names[act["conversation"]]: act["at"] for act in run.acts("complete")}
    landed = {
        name: datetime.fromisoformat(entry["at"]).timestamp()
        for entry in run.timeline("merged")
        for name in re.findall(r"part-\d+", entry["text"])
    }
    return [landed[name] - at for name, at in done.items()], len(set(landed.values()))


def _queue(product, count, check_seconds):
    project, log = new_project(product.folder / "queue"), product.folder / "set-ups"
    setup = f"echo 1 >> {log}; sleep {check_seconds / 20}; echo -1 >> {log}"
    project_settings(project, f'check = "sleep {check_seconds}"\nsetup = "{setup}"')
    run = product.start(_team(count, count, count), project)
    while look_up(run, _MOVING):
        time.sleep(SAMPLE_SECONDS)
    _require_all_kept(run, count)
    waits, landings = _seconds_in_queue(run)
    return {
        f"{count} clean items with a {check_seconds:g} s check: the longest in the queue (checks' time)": round(
            max(waits) / check_seconds, 1
        ),
        "Landings that they took": landings,
        "Most set-up commands at once": max(accumulate(map(int, log.read_text().split()))),
    }


def _many(product, count, files):
    project = new_project(product.folder / f"many-{files}")
    project_settings(project, 'check = "true"')
    run, samples, largest = product.start(_team(count, PARALLEL, files), project), [], 0
    while not samples or samples[-1][0] < count:
        time.sleep(SAMPLE_SECONDS)
        is_moving, kept = look_up(run, _MOVING), look_up(run, _KEPT)
        assert is_moving or kept == count, run.story()
        samples.append((kept, time.monotonic(), cpu_seconds(product)))
        largest = max(largest, look_up(run, "select length(body) from states where run = ?"))
    run.wait()
    _require_all_kept(run, count)

    def each_item(first, last):
        """Between the first samples with that many kept."""
        start, end = (next(sample for sample in samples if sample[0] >= kept) for kept in (first, last))
        return " and ".join(
            f"{1000 * (b - a) / max(1, end[0] - start[0]):.0f}" for a, b in zip(start[1:], end[1:], strict=True)
        )

    fifth = max(1, count // 5)
    return {
        f"{count} items in {files} files: an item in the first fifth (ms, and ms of teamrun's CPU)": each_item(
            1, 1 + fifth
        ),
        f"The same in the last fifth, with {files} files": each_item(count - fifth, count),
        "The run's state at its largest (KB)": largest >> 10,
        "The same, as a share of Temporal's payload limit": f"{largest / PAYLOAD_LIMIT:.0%}",
    }


def measure(items=12, check_seconds=10, many=500):
    with tempfile.TemporaryDirectory() as folder, Product(folder, {"maxAgents": 2 * int(items)}) as product:
        figures = _queue(product, int(items), check_seconds)
        return figures | _many(product, int(many), FEW_FILES) | _many(product, int(many), int(many))


if __name__ == "__main__":
    print(json.dumps(measure(*map(float, sys.argv[1:])), indent=2))
