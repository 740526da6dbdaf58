"""Plays runs with real CLIs: the model follows a list of moves for each step."""

import json
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from websockets.sync.client import connect

from tests.real_clis.conformance.dialects import DIALECTS, prepare_home
from tests.support.product import new_project
from tests.support.scripted_model import Call, ScriptedModel, Text

GIST = "The gist of what was said before."
SUMMARY = f"<summary><state_snapshot>{GIST} {'The work goes on as planned. ' * 25}</state_snapshot></summary>"
_BRIEF = re.compile(r"\(step (\w+), cycle \d+ of \d+\)")
_COMPACTION = re.compile(
    r"(?i)summar(y of|i[sz]e) (the|this|our) conversation|compaction|state_snapshot|(anchored|handoff) summ"
)


def said(request):
    return json.dumps(request.body)


@dataclass(frozen=True)
class Move:
    name: str
    reply: Callable
    """From the CLI's dialect and the request."""
    cue: str = ""
    """Until the model has been sent this text, it ends its turn instead."""


def write(name, path, text="text\n"):
    def reply(dialect, request):
        """A read-only step may not be offered the editing tool, and then reads the notes instead."""
        edit = dialect.write(request, path, text)
        offered = not isinstance(edit, Call) or edit.tool in request.tools
        return edit if offered else dialect.mcp(request, "team", "team_read_notes", {})

    return Move(name, reply)


def shell(name, command):
    return Move(name, lambda dialect, request: dialect.shell(request, command))


def call(name, tool, cue="", server="team", **arguments):
    return Move(name, lambda dialect, request: dialect.mcp(request, server, tool, arguments), cue)


def complete(step, cue=""):
    return call(f"{step} completes", "team_complete_step", cue, featureSummary=summary_of(step))


def together(barrier, move):
    def reply(dialect, request):
        with suppress(threading.BrokenBarrierError):
            barrier.wait()
        return move.reply(dialect, request)

    return replace(move, reply=reply)


def summary_of(step):
    return f"This is the summary that the step {step} handed over at its end."


class Stage:
    def __init__(self, product, project):
        self.product, self.project = product, project
        self.seen = {}
        """The request that each move answered."""
        self.compactions = []
        self._moves, self.dialects = defaultdict(list), {}

    def __call__(self, request):
        steps = _BRIEF.findall(said(request))
        if _COMPACTION.search(request.user_text) and "Receipt " not in request.user_text[-40:]:
            self.compactions.append(request)
            return Text(SUMMARY)
        dialect = self.dialects.get(steps[-1]) if steps else None
        if (
            not dialect
            or "[SUGGESTION MODE" in request.user_text
            or "Managed memory has" in request.user_text
            or (len(request.tools) < 4 if dialect.shell else not request.body.get("stream"))
        ):
            return Text("A title")  # or whatever else a CLI asks on the side
        moves = self._moves[steps[-1]]
        if not moves or moves[0].cue not in said(request):
            return Text("ok")
        move = moves.pop(0)
        self.seen[move.name] = request
        return move.reply(dialect, request)

    def start(self, definition, moves, **launch):
        self._moves |= moves
        steps = (node for node in definition["nodes"] if node.get("provider") in DIALECTS)
        self.dialects |= {node["id"]: DIALECTS[node["provider"]] for node in steps}
        self.run = self.product.start(definition, self.project, task="Build the widget.", env=self.env, **launch)
        return self.run

    def play(self, definition, moves, **launch):
        """The run, once it has stopped moving. No CLI may have waited for a person."""
        run = self.start(definition, moves, **launch)
        rested = run.wait()
        assert "Needs you" not in run.story(), run.story()
        return rested


@contextmanager
def console(run, agent):
    http = run.product.http
    url = http.base_url.copy_with(scheme="ws", path=f"/api/runs/{run.id}/consoles/{agent}")
    headers = {"Authorization": http.headers["Authorization"]}
    with connect(str(url), additional_headers=headers, proxy=None, max_queue=None) as socket:
        yield lambda keys: socket.send(json.dumps({"keys": keys}))


@contextmanager
def staged(product, folder, names):
    """A fresh HOME, project and model for these CLIs."""
    stage = Stage(product, new_project(folder / "project"))
    with ExitStack() as stack:
        stage.model = stack.enter_context(ScriptedModel(stage))
        stack.callback(product.dismiss_all)
        stage.env, stage.settings = prepare_home(folder / "home", stage.model.url, stage.project, names)
        yield stage
