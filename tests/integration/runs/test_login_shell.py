"""A start without a shell gets the variables that the user sees at a prompt in the project's folder."""

import asyncio
import os
import signal

import pytest

from teamrun.service import login_shell

# As direnv hooks itself into bash. The hook exports what the folder's .envrc says.
DIRENV = """_direnv_hook() { [ -e .envrc ] && . ./.envrc; }
PROMPT_COMMAND="_direnv_hook${PROMPT_COMMAND:+;$PROMPT_COMMAND}"
"""


@pytest.fixture
def environment(tmp_path, project, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/bash")

    def with_profile(text):
        (tmp_path / ".bash_profile").write_text(text)
        return asyncio.run(login_shell.login_environment(project))

    return with_profile


@pytest.mark.parametrize("more", ["", 'PROMPT_COMMAND=("false" "$PROMPT_COMMAND")\n'], ids=["text", "array"])
def test_what_a_prompt_hook_exports_is_there(environment, project, more):
    (project / ".envrc").write_text("export SHOP_DB=made-up\n")
    assert environment(DIRENV + more)["SHOP_DB"] == "made-up"


def test_a_job_that_the_profile_leaves_in_the_background_holds_nothing_up(environment):
    env = environment("sleep 600 &\nexport JOB=$!\necho Welcome\n")
    assert env["JOB"].isdigit()
    os.kill(int(env["JOB"]), signal.SIGKILL)
