"""What the behaviour tests share: calling as an agent, holding an agent in its turn, and a person's terminal."""

import json
import shlex

from teamrun.store.keys import Keys
from tests.support.product import until
from tests.support.terminal import Terminal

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


class Shell(Terminal):
    """For commands that print line after line: each text is looked for after the one before."""

    _seen = 0

    def expect(self, text):
        try:
            self._seen = until(lambda: self.output.find(text.encode(), self._seen) + 1, repr(text))
        except AssertionError as error:
            raise AssertionError(f"{error}. The screen:\n{self.screen}") from None
