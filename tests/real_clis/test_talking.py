"""Telling a run and following it up, as the model behind a real CLI sees it."""

import json
import os

import pytest

from tests.support.playbook import SUMMARY, complete, say, shell
from tests.support.product import Run, team, until
from tests.support.runs import ended
from tests.support.scripted_model import USAGE, Text

EDGES = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
IN_MID_STEP, AT_THE_END, AFTERWARDS = "Add a blue file too", "Add a green file too", "Now add a red file"
CLIS = ["codex", "claude"] if os.environ.get("CLIS") else ["codex"]
"""The quicker alone, unless CLIS is set."""


class Model:
    """It acts on the newest text alone: a developer adds the files that are named, and QA passes."""

    def __init__(self):
        self.requests, self.has_begun, self.may_go_on = {"dev": [], "qa": []}, False, False

    def __call__(self, request):
        if not (request.tools and "From teamrun" in request.user_text):
            return Text(SUMMARY)
        role = "qa" if "(step qa, " in request.user_text else "dev"
        self.requests[role].append(request)
        self.has_begun = True
        until(lambda: self.may_go_on, "the tell")
        text = request.user_text.rpartition("From teamrun")[2]
        files = [colour for colour in ("white", "blue", "green", "red") if f"a {colour} file" in text]
        work = [shell(f"touch {' '.join(files)}"), complete()] if role == "dev" else [complete(ok=True)]
        return [*work, say(), say()][len(request.tool_results)](request)

    def last_conversation(self, role):
        body = self.requests[role][-1].body
        return json.dumps(body.get("messages") or body["input"])


@pytest.mark.parametrize("cli", CLIS)
def test_a_tell_arrives_once_reopens_the_work_and_a_follow_up_goes_on_in_the_conversation(product, project, cli):
    product.model.script = model = Model()
    steps = [{"id": "dev", "provider": cli, "check": "test -e white"}, {"id": "qa", "provider": cli, "readOnly": True}]
    run = product.start(team(steps, EDGES, mode="team"), project, "Add a white file", workspace="worktree")
    until(lambda: model.has_begun, "the developer's first request")
    assert "dev will hear it" in product.cli("tell", run.id, IN_MID_STEP).stdout
    model.may_go_on = True
    assert ended(run)["path"] == ["dev", "qa"]

    assert run.steer("tell", text=AT_THE_END)["outcome"] is None
    at_the_end = ended(run)
    assert (at_the_end["path"], at_the_end["outcome"]) == (["dev", "qa"] * 2, "passed")
    for role in ("dev", "qa"):
        assert [model.last_conversation(role).count(text) for text in (IN_MID_STEP, AT_THE_END)] == [1, 1]
    assert "whatever it does not meet is a fault" in model.requests["qa"][-1].user_text
    run.steer("merge", env=product.env)
    assert all((project / colour).exists() for colour in ("white", "blue", "green"))

    before = sum(map(len, model.requests.values()))
    heir = Run(product, run.steer("follow-up", text=AFTERWARDS, env=product.env)["id"], None)
    assert ended(heir)["outcome"] == "passed"
    assert all(text in model.last_conversation("dev") for text in (IN_MID_STEP, AT_THE_END, AFTERWARDS))
    assert heir.timeline("relaunched") == []
    spent = heir.until(lambda now: now["usage"]["tokens"])["usage"]["tokens"]
    assert spent < (sum(map(len, model.requests.values())) - before + 4) * sum(USAGE.values())
    heir.steer("merge", env=product.env)
    assert (project / "red").exists()
