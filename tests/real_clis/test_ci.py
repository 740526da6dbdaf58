"""`run --ci` on a machine that has only a CLI and its key."""

import json
import os

import pytest

from tests.support import real_clis
from tests.support.ci import Runner
from tests.support.playbook import Playbook, complete, shell
from tests.support.scripted_model import ScriptedModel

KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY"}


def moves(step, _cycle):
    return [shell("echo two > app.txt"), complete()] if step == "dev" else [complete(qaPassed=True)]


@pytest.mark.parametrize(("provider", "choices"), [("claude", []), ("codex", ["--model=chosen", "--effort=low"])])
def test_one_command_runs_a_team_in_an_empty_home(tmp_path, provider, choices):
    with ScriptedModel(playbook := Playbook(moves)) as model:
        env = {
            KEYS[provider]: real_clis.MADE_UP_KEY,
            "PATH": os.pathsep.join([str(real_clis.BIN), "/usr/bin", "/bin"]),
            "ANTHROPIC_BASE_URL": model.url,
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        runner = Runner(tmp_path, env)
        arguments = ["build-then-verify", "say two", "--provider", provider, "--check", "grep two app.txt", *choices]
        run = json.loads(runner.run(*arguments, "--json").stdout)

    assert (run["status"], run["outcome"], run["path"], run["remarks"]) == ("finished", "passed", ["dev", "qa"], [])
    assert not any("trust" in warning or "log" in warning for warning in run["warnings"])
    assert "+two" in runner.result("changes.patch")
    assert not choices or {request.model for request in playbook.requests["qa", 1]} == {"chosen"}
    assert not [path for path in runner.home.iterdir() if path.name.startswith((".claude", ".codex"))]
