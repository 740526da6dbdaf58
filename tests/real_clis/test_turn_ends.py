"""How Claude Code's turn ends after a completion: no hook goes unheard, and nothing contradicts the next brief."""

import json

import pytest

from tests.support.playbook import complete, say, shell
from tests.support.product import chain, team

OBJECTION = "LINT_GATE"


def hooks_that_object_once(project, event):
    fired = project / ".git" / "fired"
    hook = {"type": "command", "command": f"[ -e {fired} ] && exit 0; touch {fired}; echo {OBJECTION} >&2; exit 2"}
    return json.dumps({"hooks": {event: [{"hooks": [hook]}]}})


def mend_if_told(request):
    return (shell("touch mended.txt") if OBJECTION in json.dumps(request.body) else say())(request)


@pytest.mark.parametrize("event", ["Stop", "PostToolUse"])
def test_a_hook_that_objects_after_the_completion_is_heard_before_the_check(product, project, play, event):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(hooks_that_object_once(project, event))
    play(lambda *_: [complete(), mend_if_told, mend_if_told])
    run = product.start(chain({"id": "dev", "provider": "claude", "check": "cp mended.txt checked.txt"}), project)

    assert run.wait()["path"] == ["dev"], run.story()
    assert (project / "checked.txt").exists(), run.story()


def test_a_stop_hook_that_was_not_seen_at_the_launch_is_heard_too(product, project, play, tmp_path):
    """A launcher that adds a plugin stands in for settings that teamrun cannot read."""
    (tmp_path / "gate/hooks").mkdir(parents=True)
    (tmp_path / "gate/hooks/hooks.json").write_text(hooks_that_object_once(project, "Stop"))
    (tmp_path / "claude").write_text(f'#!/bin/sh\nPATH=${{PATH#*:}} exec claude --plugin-dir={tmp_path}/gate "$@"\n')
    (tmp_path / "claude").chmod(0o755)
    playbook = play(lambda *_: [complete(), mend_if_told])
    step = {"id": "dev", "provider": "claude", "check": "cp mended.txt checked.txt"}
    run = product.start(chain(step), project, env={"PATH": f"{tmp_path}:{product.env['PATH']}"})

    assert run.wait()["path"] == ["dev"], run.story()
    assert "End your turn" not in playbook.result("dev", 1, 0)
    assert (project / "checked.txt").exists(), run.story()


def test_a_loop_back_is_a_new_turn_with_nothing_against_the_brief(product, project, play):
    playbook = play(lambda _, cycle: [complete(done=cycle == 2)])
    edges = [("start", "dev"), ("dev", "dev", {"done": False}), ("dev", "end", {"done": True})]
    run = product.start(team([{"id": "dev", "provider": "claude"}], edges), project)

    assert run.wait()["path"] == ["dev", "dev"], run.story()
    assert len(playbook.requests["dev", 1]) == 1, "no request follows the completion"
    message = [each for each in playbook.requests["dev", 2][0].body["messages"] if each["role"] == "user"][-1]
    result, brief = message["content"]
    assert result["content"] == [{"type": "text", "text": "Accepted."}]
    assert "(step dev, cycle 2" in brief["text"]
