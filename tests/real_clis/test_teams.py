"""Whole runs with the real Claude Code and Codex."""

import json

import pytest

from tests.support.playbook import SUMMARY, call, complete, shell, write
from tests.support.product import chain, team
from tests.support.repositories import commit, git
from tests.support.scripted_model import Call, Tool

TESTS = """import tempfile, unittest
class Temporary(unittest.TestCase):
    def test_writes_a_temporary_file(self):
        with tempfile.TemporaryFile() as file:
            file.write(b"x")
"""
LOOP = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"qaPassed": False}), ("qa", "end", {"qaPassed": True})]


def said(request):
    return json.dumps(request.body)


@pytest.mark.parametrize(
    ("mode", "dev", "qa"),
    [
        ("team", "claude", "claude"),
        ("team", "codex", "codex"),
        ("team", "claude", "codex"),
        ("relay", "claude", "claude"),
        ("relay", "codex", "codex"),
        ("relay", "codex", "claude"),
    ],
)
def test_qa_sends_the_work_back_and_cannot_touch_it(product, project, play, mode, dev, qa):
    head = commit(project, {"test_app.py": TESTS})

    def moves(step, cycle):
        if step == "dev":
            return [write(project / f"feature{cycle}.txt", f"version {cycle}\n"), complete()]
        attempts = [
            shell("git commit --allow-empty -m no"),
            shell("python3 -m unittest && echo $((1+1))-passed > report.txt && cat report.txt feature*.txt"),
            call("team_read_diff"),
        ]
        return [
            *attempts,
            complete(f"QA has looked closely at version {cycle} of the feature.", qaPassed=cycle == 2),
        ]

    playbook = play(moves)
    steps = [{"id": "dev", "provider": dev}, {"id": "qa", "provider": qa, "readOnly": True}]
    run = product.start(team(steps, LOOP, mode=mode), project)
    ended = run.wait()

    assert (ended["status"], ended["path"]) == ("awaiting-finalization", ["dev", "qa", "dev", "qa"]), run.story()
    assert all(words in playbook.result("qa", 2, 1) for words in ("2-passed", "version 2"))
    assert "+version 1" in playbook.result("qa", 1, 2)
    assert "Read-only file system" in run.story()
    assert "A feature1.txt" in playbook.requests["qa", 1][0].user_text
    assert "looked closely at version 1" in playbook.requests["dev", 2][0].user_text
    assert "(step dev, cycle 1" in said(playbook.requests["dev", 2][0]), "the same conversation"
    assert ("(step dev, cycle 1" in said(playbook.requests["qa", 1][0])) == (mode == "relay" and dev == qa)
    assert dev != "claude" or len(playbook.requests["dev", 1]) == 2, "no request follows the completion"
    assert not {"nudged", "alert", "stalled"} & {entry["kind"] for entry in run.timeline()}, run.story()
    run.steer("finish")
    callers = [entry["step"] for entry in run.timeline("tool") if entry["text"].endswith("called team_complete_step")]
    assert callers[0] == "dev", run.story()
    assert git(project, "rev-parse", "HEAD") == head
    assert git(project, "status", "--porcelain", "--ignored").splitlines() == ["?? feature1.txt", "?? feature2.txt"]
    assert not run.processes()


def test_the_template_runs_from_the_command_line_on_the_first_cli_found(product, project, play):
    play(lambda step, cycle: [complete()] if step == "dev" else [complete(qaPassed=cycle == 2)])
    done = product.cli("run", "build-then-verify", "add a --verbose flag", "--check", "true", cwd=project)
    assert "dev → qa → dev → qa" in done.stdout
    assert "QA completed (qaPassed=false)" in done.stdout
    assert "Developer (claude" in done.stdout
    (warning,) = done.stderr.splitlines()
    assert warning.endswith(": SCRIPTED_MODEL_KEY."), "Codex's key is withheld, and Claude Code's own is not"


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_a_relay_compacts_between_steps(product, project, play, provider):
    playbook = play(lambda *_: [complete()])
    steps = [{"id": name, "provider": provider} for name in ("one", "two")]
    run = product.start(chain(*steps, compactBetweenSteps=True), project)

    assert run.wait()["status"] == "awaiting-finalization", run.story()
    assert SUMMARY in said(playbook.requests["two", 1][0])
    assert not run.timeline("alert")


def test_a_relay_refuses_a_misspelt_flag_in_the_same_turn(product, project, play):
    playbook = play(
        lambda step, _: [complete()] if step == "dev" else [complete(qa_passed=True), complete(qaPassed=True)]
    )
    run = product.start(team([{"id": name, "provider": "claude"} for name in ("dev", "qa")], LOOP), project)

    assert run.wait()["path"] == ["dev", "qa"], run.story()
    assert "is spelled" in playbook.result("qa", 1, 0)
    assert [len(playbook.requests[name, 1]) for name in ("dev", "qa")] == [1, 2]


def test_a_server_left_in_the_background_holds_up_neither_check_nor_brief(product, project, play):
    def serve(_):
        return Call(Tool("Bash"), {"command": "sleep 600", "run_in_background": True})

    play(lambda step, _: [serve, complete()] if step == "one" else [complete()])
    run = product.start(
        chain({"id": "one", "provider": "claude", "check": "true"}, {"id": "two", "provider": "claude"}), project
    )

    assert run.wait()["status"] == "awaiting-finalization", run.story()
    assert not run.timeline("interrupted")
    run.steer("finish")
    assert not run.processes()
