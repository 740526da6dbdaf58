"""Many items at once, each a developer in a worktree and then a reviewer: teamrun beside Claude Code's workflows.

`python -m bench.peers.fan_out [ROUNDS [ITEMS [SECONDS]]]`. The model takes SECONDS over each step's last reply.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from bench.peers.rig import Rig
from tests.support import real_clis
from tests.support.playbook import complete, real_product, say
from tests.support.product import TEAMRUN, chain, new_project, of_the_living
from tests.support.repositories import git
from tests.support.scripted_model import Call, Text, Tool

TARGET = 1.6
"""The most that teamrun may take, merged and checked, as a multiple of the model's own time."""
TASK = "Have every part built and reviewed."
PATIENCE = 600
_PART = re.compile(r"Write (part-\d+)\.txt")
_REVIEW = "Review the part."
_WORKFLOW = """export const meta = {{ name: 'parts', description: 'Build and review each part' }};
await pipeline(
  {tasks},
  (task) => agent(task, {{ isolation: 'worktree' }}),
  (_, task) => agent(`{review} ${{task}}`),
);
"""


@dataclass
class Job:
    """The model, which takes each agent's next move from its conversation."""

    count: int
    seconds: float
    last: object
    """The reply by which this contender's agents complete a step."""
    lead: object = None
    reviewed: set = field(default_factory=set)

    @property
    def tasks(self):
        return [f"Write part-{number}.txt" for number in range(self.count)]

    def __call__(self, request):
        messages = request.body["messages"]
        told = json.dumps([each for each in messages if each["role"] == "user"])
        calls = json.dumps([each for each in messages if each["role"] == "assistant"]).count('"tool_use"')
        if request.tools and self.lead and request.find_tool("Workflow"):
            return Text("ok") if calls else self.lead(self)
        if not (request.tools and (part := _PART.search(told))):
            return Text("ok")
        reviews = _REVIEW in told
        if not (reviews or calls):
            return real_clis.shell_call(request, f"echo done > {part[1]}.txt")
        if calls > (not reviews):
            return Text("ok")
        time.sleep(self.seconds)
        self.reviewed |= {part[1]} if reviews else set()
        return self.last(request)


def _timed(command, rig, env, others=list):
    """The seconds that the command takes, and the most that it, `others()` and their children hold, in MB."""
    began, most = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command, cwd=rig.project, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        while True:
            try:
                code = process.wait(0.5)
                break
            except psutil.TimeoutExpired:
                roots = [process, *others()]
                family = {
                    *roots,
                    *(each for root in roots if root.is_running() for each in root.children(recursive=True)),
                }
                most = max(most, sum(memory.rss for memory in of_the_living(family, "memory_info")))
                if time.monotonic() - began > PATIENCE:
                    process.kill()
        output.seek(0)
        assert code == 0, output.read().decode(errors="replace")[-3000:]
    return time.monotonic() - began, most >> 20


def _teamrun(rig, count, seconds):
    rig.product.model.script = job = Job(count, seconds, complete())
    qa = {"id": "qa", "provider": "claude", "readOnly": True, "instructions": _REVIEW}
    each = chain({"id": "dev", "provider": "claude"}, qa, mode="team")
    team = rig.home / "parts.json"
    team.write_text(
        json.dumps(chain({"id": "build", "kind": "team", "team": each, "each": job.tasks, "parallel": count}))
    )
    rig.product.cli("runs")  # the service is up, as on any day but the first
    host = psutil.Process(rig.product.pid("host"))
    command = [TEAMRUN, "run", team, TASK, "--merge", "--check", "test -e app.txt"]
    figures = _timed(command, rig, rig.product.env, lambda: [host])
    rig.product.cli("stop")
    assert len(job.reviewed) == git(rig.project, "ls-tree", "--name-only", "main").count("part-") == count
    return figures


def _start_workflow(job):
    return Call(Tool("Workflow"), {"script": _WORKFLOW.format(tasks=json.dumps(job.tasks), review=_REVIEW)})


def _workflows(rig, count, seconds, **variables):
    rig.product.model.script = job = Job(count, seconds, say(), _start_workflow)
    command = [real_clis.BIN / "claude", "-p", TASK, "--allowedTools", "Workflow,Bash"]
    figures = _timed(command, rig, rig.env | variables)
    assert len(job.reviewed) == len(list(rig.project.rglob("part-*.txt"))) == count
    return figures


def _tuned(rig, count, seconds):
    at_once = {"CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS": str(count), "CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS": "0"}
    return _workflows(rig, count, seconds, **at_once)


CONTENDERS = {
    "teamrun: confined, merged and checked": _teamrun,
    "Claude Code's workflows as shipped: unmerged": _workflows,
    "The same, all at once and with no stagger": _tuned,
}


def _turn(contender, count, seconds):
    with tempfile.TemporaryDirectory() as folder:
        project = new_project(Path(folder, "project"))
        with real_product(Path(folder, "user"), None, [project], {"maxAgents": 2 * count}) as product:
            return contender(Rig(product, project), count, seconds)


def main(rounds=3, count=12, seconds=5):
    turns = {name: [] for name in CONTENDERS}
    for number in range(1, rounds + 1):
        for name, contender in CONTENDERS.items():
            print(f"Round {number} of {rounds}: {name}", file=sys.stderr, flush=True)
            turns[name].append(_turn(contender, count, seconds))
    print(f"{count} items, each a developer and a reviewer with {seconds} s of model time a step")
    print(f"  {'':<48} {'seconds':>8} {'most MB':>8}")
    medians = {
        name: [statistics.median(each) for each in zip(*figures, strict=True)] for name, figures in turns.items()
    }
    for name, (took, megabytes) in medians.items():
        print(f"  {name:<48} {took:8.1f} {megabytes:8.0f}")
    multiple = next(iter(medians.values()))[0] / (2 * seconds)
    verdict = "met" if multiple <= TARGET else "missed"
    print(f"\nteamrun takes {multiple:.2f} times the model's own time. The target of {TARGET} is {verdict}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
