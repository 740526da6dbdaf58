import base64

import pytest

from teamrun.agents.claude import Claude
from teamrun.agents.clis.aider import AIDER
from teamrun.agents.codex import Codex
from teamrun.agents.provider import HookFacts
from teamrun.agents.state_reports import is_limit_of_one_model

REFUSED_WRITE = "touch: cannot touch 'x': Read-only file system"


def batch(tool, arguments, response):
    return {"tool_calls": [{"tool_name": tool, "tool_input": arguments, "tool_response": response}]}


def message(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("payload", "facts"),
    [
        ({"hook_event_name": "UserPromptSubmit", "session_id": "c1", "prompt": REFUSED_WRITE}, HookFacts("c1")),
        ({"tool_name": "Edit", "tool_response": {"newString": REFUSED_WRITE}}, HookFacts(may_have_written=True)),
        (
            {"tool_name": "Bash", "error": f"Exit code 1\n\x07{REFUSED_WRITE}\nmore"},
            HookFacts(may_have_written=True, denied=REFUSED_WRITE),
        ),
        (
            batch(
                "Bash", {"command": "git\ncommit"}, "Permission to use Bash with command git\ncommit has been denied."
            ),
            HookFacts(denied="Bash was refused: git commit"),
        ),
        (batch("Read", {"file_path": "log"}, "1 Permission to use Bash has been denied."), HookFacts()),
    ],
)
def test_claude_hooks(payload, facts):
    assert Claude().read_hook(payload) == facts


@pytest.mark.parametrize(
    ("payload", "facts"),
    [
        ({"session_id": "c1", "prompt": "Go."}, HookFacts("c1")),
        ({"session_id": "c2", "agent_id": "a1"}, HookFacts()),
        ({"tool_name": "apply_patch", "tool_response": "Success."}, HookFacts(may_have_written=True)),
        ({"tool_name": "Bash", "tool_response": REFUSED_WRITE}, HookFacts(may_have_written=True, denied=REFUSED_WRITE)),
    ],
)
def test_codex_hooks(payload, facts):
    assert Codex().read_hook(payload) == facts


@pytest.mark.parametrize(
    ("provider", "report", "screen", "ready_before", "dialog"),
    [
        (Claude(), {"kind": "permission", "msg": message("trust this folder")}, "", False, "trust"),
        (Claude(), {"kind": "permission", "msg": message("approve Bash: trust")}, "", True, "permission-prompt"),
        (Claude(), {"kind": "auth"}, "", True, "login"),
        (Claude(), {}, "Do you want to use this API key?", False, "login"),
        (Codex(), {"kind": "permission", "id": "startup/trust"}, "", False, "trust"),
        (Codex(), {}, "1. Sign in with ChatGPT", False, "login"),
        (Codex(), {"msg": "not base64 é"}, "1. Try new model", False, "permission-prompt"),
    ],
)
def test_dialogs_are_named(provider, report, screen, ready_before, dialog):
    assert provider.classify_dialog(report, screen, ready_before=ready_before) == dialog


@pytest.mark.parametrize(
    ("provider", "report", "screen", "cause"),
    [
        (Claude(), {"msg": message("API Error: Request rejected (429)")}, "", "api-error"),
        (Claude(), {"msg": message("Server is temporarily limiting requests (not your usage limit)")}, "", "api-error"),
        (Claude(), {"msg": message("429: this API key would exceed its rate limit")}, "", "api-error"),
        (Claude(), {"msg": message("You're out of extra usage · resets 3pm (UTC)")}, "", "usage-limit"),
        (Claude(), {"msg": message("You've hit your session limit")}, "", "usage-limit"),
        (AIDER, {"msg": message("Rate limit reached. Try again in 20s.")}, "", "api-error"),
        (AIDER, {"msg": message("Rate limit reached. Try again in 2 hours.")}, "", "usage-limit"),
        (Codex(), {}, "■ You've hit your usage li\nmit.", "usage-limit"),
        (Claude(), {"msg": message("API Error: 500")}, "Add a rate limit to the login page.", "api-error"),
        (AIDER, {"msg": message("It exited with code 2: unknown option")}, "", "cli-error"),
        (AIDER, {"msg": message("It exited with code 1: status 429")}, "", "api-error"),
        (Codex(), {}, "■ unexpected status 401 Unauthorized", "login"),
        (Codex(), {}, "■ exceeded retry limit, last status: 429 Too Many Requests", "api-error"),
        (Codex(), {}, "■ status 429\nAdd a rate limit.\n■ stream disconnected\n\n  ~/quota-service", "api-error"),
    ],
)
def test_an_error_is_named_from_the_last_error_only(provider, report, screen, cause):
    assert provider.classify_error(report, screen) == cause


@pytest.mark.parametrize(
    ("words", "of_one_model"),
    [
        ("You've hit your Sonnet limit · resets Jan 6, 9am (UTC)", True),
        ("You've reached your Fable limit for this week.", True),
        ("You've hit your usage limit for GPT-6. Switch to another\nmodel now, or try again at 9:00 AM.", True),
        ("You've hit your weekly limit · resets Jan 6, 9am (UTC)", False),
    ],
)
def test_a_limit_that_names_a_model_is_that_models_alone(words, of_one_model):
    assert Claude().classify_error({"msg": message(words)}, "") == "usage-limit"
    assert is_limit_of_one_model(words) == of_one_model
