"""CLIs that the user describes in their settings, and what a person can do in a bridge's console."""

import json
import sys
import threading
from dataclasses import replace

import pytest

from tests.real_clis.conformance.dialects import DIALECTS, KEY_VARIABLE, in_reply
from tests.real_clis.conformance.stage import Move, complete, console, said, shell, staged
from tests.support.product import PATIENCE, chain, until
from tests.support.scripted_model import Failure, Text

REPORT = json.dumps({"featureSummary": "The terminal CLI did what it was asked, and says so here."})
# It finds the command in its prompt, as a model would. Its first call is too short, and it mends that.
WITH_A_SHELL = f"""
tool=$(sed -n 's/^To call a team tool, run: \\(.*\\) TOOL_NAME.*/\\1/p')
echo "$@" > arguments.txt
$tool team_complete_step '{{"featureSummary": "short"}}' 2> refusal.txt || $tool team_complete_step '{REPORT}'
"""
WITH_WORDS_ONLY = f"""
import pathlib, sys
prompt = pathlib.Path(sys.argv[1]).read_text()
print(prompt)
pathlib.Path("last-prompt.txt").write_text(prompt)
print("\\x1b]7501;state=blocked\\x1b\\\\")
print("```teamrun team_complete_step\\n%s\\n```" % ({REPORT!r} if "was refused" in prompt else "not JSON"))
"""
WITHOUT_SERVERS = r"""sed -u 's/"mcpServers": *\[.*\]/"mcpServers":[]/' | grok agent --no-leader stdio"""
PROVIDERS = {
    "mine": {"kind": "acp", "command": ["grok", "agent", "--no-leader", "stdio"], "title": "My agent"},
    "deaf": {
        "kind": "acp",
        "command": ["sh", "-c", WITHOUT_SERVERS],
        "folders": ["~/.grok"],
        "variables": [KEY_VARIABLE],
    },
    "mute": {"kind": "acp", "command": ["true"]},
    "shelly": {
        "kind": "terminal",
        "command": ["sh", "-c", WITH_A_SHELL, "sh"],
        "tools": "command",
        "modelArgs": ["--model", "{model}"],
    },
    "wordy": {"kind": "terminal", "command": [sys.executable, "-c", WITH_WORDS_ONLY, "{promptFile}"]},
}


@pytest.fixture
def product(theatre):
    before = theatre.home.settings.read_text()
    theatre.configure({"providers": PROVIDERS})
    yield theatre
    theatre.dismiss_all()
    theatre.home.settings.write_text(before)


def stalled(reason):
    return lambda run: (run["stalled"] or {}).get("reason") == reason


def test_terminal_clis_hand_over_by_command_and_in_their_reply(product, project):
    run = product.start(
        chain({"id": "a", "provider": "shelly", "model": "big; one"}, {"id": "b", "provider": "wordy"}), project
    )

    assert run.wait()["status"] == "awaiting-finalization", run.story()
    assert (project / "arguments.txt").read_text() == "--model big; one\n"
    assert "featureSummary" in (project / "refusal.txt").read_text()
    recalled, _, now = (project / "last-prompt.txt").read_text().partition("# Now")
    assert "(step b, cycle 1" in recalled
    assert "The arguments are not JSON" in now
    assert "Needs you" not in run.story()
    assert "wordy is unverified" in " ".join(run.get()["warnings"])


def test_under_ask_a_terminal_cli_takes_no_turn_unasked(product, project):
    product.configure({"providers": PROVIDERS, "permissions": "ask"})
    run = product.start(chain({"id": "a", "provider": "shelly"}), project)
    run.until(stalled("permission-prompt"))
    assert not (project / "arguments.txt").exists()

    with console(run, "a") as keys:
        keys("y\r")
        run.until(lambda now: now["status"] == "awaiting-finalization")


def test_a_person_refuses_interrupts_and_talks_to_an_acp_agent_of_their_own(product, tmp_path):
    released = threading.Event()
    product.configure({"providers": PROVIDERS, "permissions": "ask"})
    with staged(product, tmp_path, ["grok"]) as stage:
        moves = [
            shell("command", "echo no > made.txt"),
            Move("refused", lambda *_: released.wait(PATIENCE) and Text("Too late.")),
            Move("typed", lambda *_: Failure(400, "The scripted model says no."), cue="Try again"),
            complete("work", cue="Once more"),
        ]
        stage.dialects["work"] = DIALECTS["grok"]
        run = stage.start(chain({"id": "work", "provider": "mine"}), {"work": moves})
        assert "echo no > made.txt" in run.until(stalled("permission-prompt"))["stalled"]["detail"]

        with console(run, "work") as keys:
            keys("n\r")
            until(lambda: "refused" in stage.seen)
            keys("\x1b")
            keys("Try agaim\x7fn\r")
            until(lambda: "typed" in stage.seen)
            released.set()
            run.until(lambda now: now["agents"][0]["console"] == "error")
            keys("\x1b[200~Once more\x1b[201~\r")
            run.until(lambda now: now["status"] == "awaiting-finalization")

        assert "This was refused" in said(stage.seen["refused"])
        assert not (stage.project / "made.txt").exists()


def test_an_agent_that_drops_the_team_tools_hands_over_in_its_reply(product, tmp_path):
    with staged(product, tmp_path, ["grok"]) as stage:
        hosts = {"hosts": [stage.model.url.removeprefix("http://")]}
        product.configure({"providers": {"deaf": PROVIDERS["deaf"] | hosts}})
        stage.dialects["work"] = replace(DIALECTS["grok"], mcp=in_reply)
        ended = stage.play(chain({"id": "work", "provider": "deaf"}), {"work": [complete("work", cue="```teamrun")]})

        assert ended["status"] == "awaiting-finalization", stage.run.story()


def test_a_model_that_the_cli_lacks_is_named_with_those_it_has(product, tmp_path):
    with staged(product, tmp_path, ["grok"]) as stage:
        stall = stage.start(chain({"id": "work", "provider": "grok", "model": "nonesuch"}), {}).wait()["stalled"]

    assert stall["reason"] == "not-started"
    assert all(name in stall["detail"] for name in ("nonesuch", "chosen"))


def test_an_agent_that_exits_without_a_word_is_said_to_have(product, project):
    stall = product.start(chain({"id": "dev", "provider": "mute"}), project).wait()["stalled"]
    assert stall["reason"] == "not-started"
    assert "mute exited with code 0" in stall["detail"]
