"""The environment for a run that no shell started."""

import asyncio
import json
import os
import pwd
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from teamrun.domain.errors import UnavailableError

PATIENCE_SECONDS = 20
FRESH_SECONDS = 30
"""A login shell may take seconds, so its answer is used again for this long."""
FOLDERS_KEPT = 64
_BEFORE_A_PROMPT = {
    "bash": 'for teamrun_hook in "${PROMPT_COMMAND[@]}"; do eval "$teamrun_hook"; done',
    "zsh": "for teamrun_hook in precmd $precmd_functions; do $teamrun_hook; done",
    "fish": "emit fish_prompt",
}
"""What each shell runs before it shows a prompt. That is when direnv and its like export a folder's variables."""
_REPORT = "import json, os, sys; open(sys.argv[1], 'w').write(json.dumps(dict(os.environ)))"


def _ask_shell(folder: Path) -> dict[str, str]:
    """The answer comes in a file, because a job that the profile leaves in the background would hold a pipe open."""
    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    with tempfile.NamedTemporaryFile() as answer:
        report = shlex.join([sys.executable, "-I", "-c", _REPORT, answer.name])
        script = "; ".join(filter(None, [_BEFORE_A_PROMPT.get(Path(shell).name), report]))
        try:
            subprocess.run(
                [shell, "-l", "-i", "-c", script],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=PATIENCE_SECONDS,
                start_new_session=True,
                check=False,
            )
            env: dict[str, str] = json.load(answer)
        except (OSError, ValueError, subprocess.TimeoutExpired):
            raise UnavailableError(
                f"Your login shell, {shell}, did not report its environment within {PATIENCE_SECONDS} s. "
                "Mend its start-up files, or start the run with `teamrun run`."
            ) from None
    return env


@dataclass
class _Question:
    asked: float
    answer: asyncio.Task[dict[str, str]]
    earlier: dict[str, str] | None

    @property
    def failed(self) -> bool:
        return self.answer.done() and bool(self.answer.cancelled() or self.answer.exception())

    @property
    def known(self) -> dict[str, str] | None:
        return self.answer.result() if self.answer.done() and not self.failed else self.earlier


_questions: dict[Path, _Question] = {}


def _ask(folder: Path, *, retry: bool) -> _Question:
    last = _questions.pop(folder, None)
    if not last or time.monotonic() - last.asked > FRESH_SECONDS or (retry and last.failed):
        answer = asyncio.create_task(asyncio.to_thread(_ask_shell, folder))
        answer.add_done_callback(lambda done: done.cancelled() or done.exception())  # perhaps nobody awaits it
        last = _Question(time.monotonic(), answer, last.known if last else None)
    _questions[folder] = last
    if len(_questions) > FOLDERS_KEPT:
        del _questions[next(iter(_questions))]
    return last


async def login_environment(folder: Path) -> dict[str, str]:
    return dict(await asyncio.shield(_ask(folder, retry=True).answer))


def known_environment(folder: Path) -> dict[str, str]:
    """For looking, which must not wait: the shell's last answer, or until its first the service's own environment."""
    return dict(_ask(folder, retry=False).known or os.environ)
