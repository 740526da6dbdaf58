"""`run --ci` on a machine that has only a CLI and its key."""

import json
import os

import pytest
import yaml

from tests.support import real_clis
from tests.support.ci import Runner
from tests.support.playbook import Playbook, complete, shell
from tests.support.recipes import Recipe, with_teamrun
from tests.support.repositories import git, write
from tests.support.scripted_model import ScriptedModel


def moves(step, _cycle):
    return [shell("echo two > app.txt"), complete()] if step == "dev" else [complete(qaPassed=True)]


@pytest.fixture
def model():
    with ScriptedModel(Playbook(moves)) as model:
        yield model


@pytest.fixture
def runner(tmp_path, model):
    env = {
        "PATH": os.pathsep.join([str(real_clis.BIN), "/usr/bin", "/bin"]),
        "ANTHROPIC_BASE_URL": model.url,
        "OPENAI_BASE_URL": f"{model.url}/v1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return Runner(tmp_path, with_teamrun(env))


def assert_it_passed(runner, run):
    assert (run["status"], run["outcome"], run["path"]) == ("finished", "passed", ["dev", "qa"])
    assert not run.get("remarks")
    assert not any("trust" in warning or "log" in warning for warning in run["warnings"])
    assert "+two" in runner.result("changes.patch")
    assert not [path for path in runner.home.iterdir() if path.name.startswith((".claude", ".codex"))]


def test_the_recipes_step_runs_claude_code_and_leaves_a_patch_that_applies(runner):
    recipe = Recipe("Run a team in CI")
    steps = yaml.safe_load(recipe.block("jobs:"))["jobs"]["team"]["steps"]
    [step] = [each for each in steps if each.get("name") == "Run the team"]
    from_github = {"${{ inputs.task }}": "--say two", "${{ secrets.ANTHROPIC_API_KEY }}": real_clis.MADE_UP_KEY}
    runner.env |= {name: from_github[value] for name, value in step["env"].items()}
    write(runner.project, {".teamrun/settings.toml": 'check = "grep two app.txt"'})
    runner.end(runner.spawn("bash", "-e", "-c", step["run"]), 0)

    assert_it_passed(runner, json.loads(runner.result("run.json")))
    git(runner.project, "restore", "app.txt")
    recipe.run("git apply", runner.project, runner.env)
    assert (runner.project / "app.txt").read_text() == "two\n"


def test_codex_runs_with_the_model_that_was_chosen(runner, model):
    runner.env["OPENAI_API_KEY"] = real_clis.MADE_UP_KEY
    choices = ["--provider=codex", "--model=chosen", "--effort=low", "--check", "grep two app.txt"]
    assert_it_passed(runner, json.loads(runner.run("build-then-verify", "say two", *choices, "--json").stdout))
    assert {request.model for request in model.script.requests["qa", 1]} == {"chosen"}
