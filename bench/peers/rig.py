"""What every contender is given and what it hands back: one home, one project, one model and one job."""

import itertools
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.handoff import THOUGHT_SECONDS, VISITS, gaps_of, moves_of
from tests.support.playbook import Playbook
from tests.support.product import Product, of_the_living, until

IDLE_SECONDS = 10
SETTLING_SECONDS = 2
THOUGHTS = {visit: THOUGHT_SECONDS + number / 10 for number, visit in enumerate(VISITS)}
"""How long the model takes over each step's last reply. Equal times would always meet a peer's poll at one phase."""
NEXT_VISIT = dict(itertools.pairwise(VISITS))


@dataclass
class Turn:
    """One contender's figures from one round. Each is a list of samples."""

    hand_off: list[float]
    warm_start: list[float] = field(default_factory=list)
    """Seconds from the command to the first request, with the server up."""
    cold_start: list[float] = field(default_factory=list)
    """The same with nothing running."""
    idle_megabytes: list[float] = field(default_factory=list)
    idle_percent: list[float] = field(default_factory=list)


class Job(Playbook):
    """Dev writes a file and QA judges it. `last(step, cycle)` is the reply by which this contender completes a step."""

    def __init__(self, project, last):
        super().__init__(lambda *visit: moves_of(project, visit[0], last(*visit), THOUGHTS[visit]))
        self.began = time.monotonic()

    def __call__(self, request):
        """An agent that sends the next brief has it in its own conversation too: only what it was told counts."""
        return super().__call__(replace(request, body={"messages": [*_told(request.body["messages"])]}))

    def wait(self):
        until(lambda: self.replied_at.get(VISITS[-1]), "the last step")

    @property
    def gaps(self):
        return gaps_of(self)

    @property
    def first_request_at(self):
        return self.requests[VISITS[0]][0].at


def _told(messages):
    for message in messages:
        if isinstance(content := message["content"], str):
            yield content
        else:
            yield from (block.get("text", "") for block in content)


@dataclass
class Rig:
    product: Product
    project: Path

    @property
    def env(self):
        """The environment that teamrun's agents get, less teamrun's own variables."""
        return {name: value for name, value in self.product.env.items() if not name.startswith("TEAMRUN_")}

    @property
    def home(self):
        return Path(self.env["HOME"])

    def play(self, last):
        self.product.model.script = job = Job(self.project, last)
        return job


def idle(find_processes):
    """The `Turn` fields for these processes. Their CPU includes the short-lived programs that they run."""
    time.sleep(SETTLING_SECONDS)
    processes = find_processes()

    def cpu_seconds():
        return sum(sum(times[:4]) for times in of_the_living(processes, "cpu_times"))

    before = cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return {
        "idle_percent": [100 * (cpu_seconds() - before) / IDLE_SECONDS],
        "idle_megabytes": [sum(memory.rss for memory in of_the_living(processes, "memory_info")) / 2**20],
    }
