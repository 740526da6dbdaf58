"""Scripts the model behind real CLIs step by step, and keeps what each move came back with."""

import json
import re
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from tests.support import real_clis
from tests.support.product import Product, new_project
from tests.support.scripted_model import Call, ScriptedModel, Text, Tool

SUMMARY = "A summary of the conversation so far."
_COMPACTION = re.compile("CHECKPOINT COMPACTION|summary of the conversation so far,")
_BRIEF = re.compile(r"\(step (\w+), cycle (\d+) of \d+\)")


def shell(command):
    return lambda request: real_clis.shell_call(request, command)


def write(path, text):
    return lambda request: real_clis.write_call(request, path, text)


def call(tool, **arguments):
    return lambda request: real_clis.team_call(request, tool, arguments)


def use(tool, **arguments):
    """Calls a tool of the CLI's own or of the user's."""
    return lambda request: Call(request.find_tool(tool) or Tool(tool), arguments)


def complete(summary="This step is done, and the scripted model says so at length.", **flags):
    return call("team_complete_step", featureSummary=summary, flags=flags)


def after(seconds, move):
    def delayed(request):
        time.sleep(seconds)
        return move(request)

    return delayed


def say(text="ok"):
    return lambda _: Text(text)


class Playbook:
    """`moves(step, cycle)` lists the replies for one brief. After the last, the model ends its turn."""

    def __init__(self, moves):
        self._moves = moves
        self.requests = defaultdict(list)
        self.replied_at = defaultdict(list)

    def __call__(self, request):
        briefs = _BRIEF.findall(json.dumps(request.body.get("messages") or request.body["input"]))
        if not (briefs and request.tools) or _COMPACTION.search(request.user_text):
            return Text(SUMMARY)
        visit = (briefs[-1][0], int(briefs[-1][1]))
        self.requests[visit].append(request)
        moves, number = self._moves(*visit), len(self.requests[visit]) - 1
        reply = moves[number](request) if number < len(moves) else Text("ok")
        self.replied_at[visit].append(time.monotonic())
        return reply

    def result(self, step, cycle, move):
        """What the CLI told the model about that move."""
        body = self.requests[step, cycle][move + 1].body
        items = body.get("input") or [
            b for m in body["messages"] if isinstance(m["content"], list) for b in m["content"]
        ]
        return json.dumps(
            [item for item in items if item.get("type", "").endswith(("tool_result", "_call_output"))][-1]
        )


@contextmanager
def real_product(folder, script, projects, settings=None, **home):
    """Teamrun with the real CLIs on PATH, and `script` as their model."""
    with ScriptedModel(script) as model:
        env = real_clis.prepare_home(Path(folder, "home"), model.url, trusted=projects, **home)
        with Product(folder, settings, env, sandbox=True) as product:
            product.model = model
            yield product


@contextmanager
def real_rig():
    """For a benchmark: such a product and a project, both thrown away afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        project = new_project(Path(folder, "project"))
        with real_product(Path(folder, "user"), None, [project]) as product:
            yield product, project
