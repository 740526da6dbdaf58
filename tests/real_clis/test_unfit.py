"""A CLI that no step could work on is found before the run, or else named in the stall."""

import shutil
import socket

import pytest

from tests.support.playbook import complete
from tests.support.product import chain


@pytest.mark.parametrize(
    ("cli", "printed", "words"),
    [
        ("claude", "2.1.99 (Claude Code)", "Claude Code 2.1.99 is too old"),
        ("codex", "codex-cli 0.162.1", "Codex 0.162.1 is too old"),
    ],
)
def test_a_cli_too_old_for_state_reports(own_product, project, tmp_path, cli, printed, words):
    (tmp_path / cli).write_text(f"#!/bin/sh\necho '{printed}'\n")
    (tmp_path / cli).chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}

    assert words in own_product.cli("doctor", env=env, cwd=project, code=1).stdout
    refused = own_product.cli("run", "build-then-verify", "a task", env=env, cwd=project, code=2).stderr
    assert words in refused
    assert "Update it" in refused


# While the file `cut` exists, this launcher gives the CLI a closed port in place of the team tools' own.
LAUNCHER = r"""#!/usr/bin/env python3
import os, pathlib, re, sys
def cut(text):
    return re.sub(r"127.0.0.1:\d+/mcp", "127.0.0.1:{port}/mcp", text)
words = sys.argv[1:]
if pathlib.Path(__file__).with_name("cut").exists():
    words = [cut(word) for word in words]
    for file in (pathlib.Path(word.partition("=")[2]) for word in words if word.startswith("--mcp-config=")):
        file.write_text(cut(file.read_text()))
os.execv("{real}", ["{real}", *words])
"""


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_tools_that_never_connect_are_named_and_cost_no_turn(product, project, play, tmp_path, cli):
    playbook = play(lambda *_: [complete()])
    product.configure({"clocks": {"receipt": 2}})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        real = shutil.which(cli, path=product.env["PATH"])
        (tmp_path / cli).write_text(LAUNCHER.format(port=closed.getsockname()[1], real=real))
        (tmp_path / cli).chmod(0o755)
        (tmp_path / "cut").touch()
        env = {"PATH": f"{tmp_path}:{product.env['PATH']}", "MCP_TIMEOUT": "3000"}
        run = product.start(chain({"id": "dev", "provider": cli}), project, env=env)
        stall = run.wait()["stalled"]
    product.configure({})
    assert (stall["reason"], playbook.requests) == ("no-tools", {}), run.story()

    (tmp_path / "cut").unlink()
    run.steer("resume")
    assert run.wait()["status"] == "awaiting-finalization", run.story()
