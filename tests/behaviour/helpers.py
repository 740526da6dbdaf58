"""What the behaviour tests share: calling as an agent, holding an agent in its turn, and a person's terminal."""

import json
import os
import select
import shlex
import time
from contextlib import contextmanager

from ptyprocess import PtyProcess

from teamrun.store.keys import Keys
from tests.support.product import PATIENCE, TEAMRUN, until

SUMMARY = "A summary that is long enough to be taken as one."
BUSY = {"seconds": 600, "complete": False}
"""An outcome that stays in its turn, so that the test can call the tools in its place."""
ANSWER = {"id": "ask", "kind": "wait", "question": "Go on?"}


def mcp(run, agent, method, **params):
    token = Keys(run.product.home).agent_token(run.id, agent)
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return run.product.http.post("/mcp", json=body, headers=headers).json()["result"]


def call(run, agent, tool, *, refused=False, **arguments):
    result = mcp(run, agent, "tools/call", name=tool, arguments=arguments)
    assert bool(result.get("isError")) == refused, result
    return result["content"][0]["text"]


def complete(run, agent, **report):
    return call(run, agent, "team_complete_step", **{"featureSummary": SUMMARY, **report})


def calling(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


def briefed(run, step, times=1):
    """The step's brief, once its agent has heard that many."""
    return until(lambda: run.briefs(step)[times - 1 :], f"brief {times} of {step}")[0]


def ended(run):
    found = run.wait()
    assert (found["status"], found["stalled"]) == ("awaiting-finalization", None), run.story()
    return found


def stall(run):
    found = run.wait()
    assert found["stalled"], run.story()
    return found["stalled"]


def changed(run, **query):
    return [f"{change['status']} {change['path']}" for change in run.get("diff", **query)["changedFiles"]]


def once_there_is(path):
    """A shell command that returns when the test has made the file."""
    return f"until [ -e {shlex.quote(str(path))} ]; do sleep 0.1; done"


def save_team(project, definition, name="ours"):
    path = project / ".teamrun" / "teams" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(definition))
    return path


def project_settings(project, text):
    (project / ".teamrun").mkdir(exist_ok=True)
    (project / ".teamrun" / "settings.toml").write_text(text)


class Terminal:
    def __init__(self, process):
        self._process, self._output, self._seen = process, b"", 0

    @property
    def shown(self):
        return self._output.decode(errors="replace")

    def _read(self, deadline):
        left = max(0, deadline - time.monotonic())
        assert select.select([self._process.fd], [], [], left)[0], f"Gave up on:\n{self.shown}"
        try:
            data = os.read(self._process.fd, 2**16)
        except OSError:
            data = b""
        self._output += data
        return bool(data)

    def expect(self, text):
        deadline = time.monotonic() + PATIENCE
        while (found := self._output.find(text.encode(), self._seen)) < 0:
            assert self._read(deadline), f"It ended without {text!r}:\n{self.shown}"
        self._seen = found + len(text.encode())

    def type(self, keys):
        self._process.write(keys.encode())

    def exit_code(self):
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline):
            pass
        assert "Traceback" not in self.shown, self.shown
        return self._process.wait()


@contextmanager
def terminal(product, *arguments, cwd=None):
    argv, env = [str(TEAMRUN), *map(str, arguments)], product.env | {"TERM": "xterm-256color"}
    process = PtyProcess.spawn(argv, cwd=str(cwd or product.folder), env=env, dimensions=(40, 160))
    try:
        yield Terminal(process)
    finally:
        process.close(force=True)
