"""teamrun never answers a trust or login dialog: it says so, and `attach` gets a person through."""

import pytest

from tests.support.playbook import Playbook, complete, real_product
from tests.support.product import chain, new_project
from tests.support.runs import save_team
from tests.support.terminal import Terminal

DOWN, ENTER, DETACH = "\x1b[B", "\r", "\x1d"


@pytest.mark.parametrize(("provider", "keys"), [("claude", [DOWN, ENTER]), ("codex", [ENTER])])
def test_a_folder_is_trusted_once_for_the_whole_team(product, tmp_path, play, provider, keys):
    play(lambda *_: [complete()])
    steps = [{"id": name, "provider": provider} for name in ("dev", "qa")]
    run = product.start(chain(*steps, mode="team"), new_project(tmp_path / "untrusted"))
    stalled = run.wait()
    assert (stalled["status"], stalled["stalled"]["reason"]) == ("waiting", "trust")
    assert any("trust" in warning for warning in stalled["warnings"])
    assert "Needs you" in product.cli("log", run.id).stdout

    with Terminal(product, "attach", run.id) as terminal:
        terminal.shows("rust")
        terminal.press(*keys)
        run.until(lambda now: now["status"] == "awaiting-finalization")
        terminal.type(DETACH)
        assert terminal.exit_code() == 0


def test_a_login_is_shown_and_a_person_gets_through_it(tmp_path):
    project, settings = new_project(tmp_path / "project"), {"clocks": {"start": 5}}
    with real_product(
        tmp_path / "user", Playbook(lambda *_: [complete()]), [project], settings, logged_in=False
    ) as product:
        claude = product.start(chain({"id": "dev", "provider": "claude"}), project)
        assert claude.until(lambda now: (now["stalled"] or {}).get("reason") == "login")["status"] == "waiting"
        claude.steer("cancel")

        codex = product.start(chain({"id": "dev", "provider": "codex"}), project)
        stalled = codex.until(lambda now: (now["stalled"] or {}).get("reason") == "login")
        assert any("codex login" in warning for warning in stalled["warnings"])
        with Terminal(product, "attach", codex.id, "dev") as terminal:
            terminal.shows("API key")
            terminal.press("3", ENTER, "\x1b[200~made-up-key\x1b[201~", ENTER)
            codex.until(lambda now: now["status"] == "awaiting-finalization")


def test_a_person_who_declines_trust_by_mistake_is_led_back(product, tmp_path, play):
    play(lambda *_: [complete()])
    project = new_project(tmp_path / "untrusted")
    save_team(project, chain({"id": "dev", "provider": "claude"}))
    with Terminal(product, "run", "ours", cwd=project) as terminal:
        for shown, keys in [
            ("Press Enter to open its console", [ENTER]),
            ("Trust this folder", [ENTER]),
            ("[teamrun] The CLI has exited", [DETACH]),
            ("Press Enter to reopen it", [ENTER]),
        ]:
            terminal.shows(shown)
            terminal.press(*keys)
        terminal.shows("Press Enter to open its console")
        terminal.press(ENTER)
        terminal.shows("Trust this folder")
        terminal.press(DOWN, ENTER)
        assert terminal.exit_code() == 0, "once the dialog is answered, it follows the run again by itself"


def test_codex_offers_no_newer_model_and_keeps_the_chosen_one(product, project, play):
    playbook = play(lambda *_: [complete()])
    run = product.start(chain({"id": "dev", "provider": "codex", "model": "gpt-5.5"}), project)
    assert run.wait()["status"] == "awaiting-finalization"
    assert {request.model for request in playbook.requests["dev", 1]} == {"gpt-5.5"}
