"""The environment for a run that no shell started."""

import asyncio
import json
import os
import pwd
import shlex
import subprocess
import sys
from pathlib import Path

from teamrun.domain.errors import UnavailableError

PATIENCE_SECONDS = 20
_MARK = "teamrun-environment:"


def _ask_shell(folder: Path) -> dict[str, str]:
    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    program = f"import json, os; print('\\n{_MARK}' + json.dumps(dict(os.environ)))"
    command = [shell, "-l", "-i", "-c", shlex.join([sys.executable, "-I", "-c", program])]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
            start_new_session=True,
            check=False,
        )
        env: dict[str, str] = json.loads(done.stdout.rpartition(_MARK.encode())[2].partition(b"\n")[0])
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise UnavailableError(
            f"Your login shell, {shell}, did not report its environment within {PATIENCE_SECONDS} s. "
            "Mend its start-up files, or start the run with `teamrun run`."
        ) from None
    return env


async def login_environment(folder: Path) -> dict[str, str]:
    return await asyncio.to_thread(_ask_shell, folder)
