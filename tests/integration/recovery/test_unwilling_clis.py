import pytest

from tests.support.product import chain

IDLE = r"printf '\033]7501;state=idle\033\\'"
VERSION = '[ "$1" = --version ] && exec echo 99.0.0'


@pytest.fixture
def start(product, project, tmp_path):
    """Runs a step whose CLI is a shell script. Under a short clock, a busy machine may end it before it has run."""

    def start(script, **clocks):
        program = tmp_path / "bin" / "claude"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\n{VERSION}\necho >> {tmp_path}/launches\n{script}\n")
        program.chmod(0o755)
        product.configure({"clocks": {"start": 600} | clocks})
        env = {"PATH": f"{program.parent}:/usr/bin:/bin"}
        return product.start(chain({"id": "dev", "provider": "claude"}), project, env=env)

    return start


def test_a_brief_that_is_never_confirmed_is_sent_again_with_one_alert_and_one_relaunch(start, tmp_path):
    run = start(f"stty raw -echo; {IDLE}; cat > /dev/null", receipt=0.3)
    assert run.wait()["stalled"]["reason"] == "undelivered"
    assert len((tmp_path / "launches").read_text()) == 2
    assert [len(run.timeline(kind)) for kind in ("alert", "resent", "relaunched")] == [1, 5, 1]


def test_a_cli_that_exits_at_once_is_relaunched_once_and_its_last_output_is_shown(start, product, tmp_path):
    run = start("echo 'libfoo.so is missing'; exit 1")
    assert run.wait()["stalled"]["reason"] == "not-started"
    assert "libfoo.so is missing" in product.cli("show", run.id, code=None).stdout
    assert len((tmp_path / "launches").read_text()) == 2
    assert len(run.timeline("relaunched")) == 1


def test_a_cli_that_hangs_in_silence_is_relaunched_once(start):
    run = start("exec sleep 600", start=0.3)
    assert run.wait()["stalled"]["reason"] == "not-started"
    assert len(run.timeline("relaunched")) == 1
    run.steer("cancel")
    assert run.processes() == []
