import asyncio
import os

import psutil
import pytest

from teamrun.domain.settings import Clocks
from teamrun.domain.team_parts import Check
from teamrun.host import processes
from teamrun.host.checks import execute
from teamrun.host.console import Console, ConsoleContext
from teamrun.host.journal import Journal
from teamrun.host.messages import Execute, Open
from teamrun.host.screen import Screen
from teamrun.host.writes import Writes

# The leftover outlives SIGTERM, and so says when the clean-up has begun.
LEFTOVER = "trap '' HUP; trap 'touch ending' TERM; echo $$ > pid; while :; do sleep 0.05; done"
SCRIPT = "sh leftover & until [ -s pid ]; do sleep 0.05; done"


def a_check(folder, journal):
    where = {"env": {"PATH": os.defpath}, "cwd": str(folder), "log": str(folder / "log")}
    return execute(
        Execute(run="run", key="1", check=Check(command=SCRIPT), **where), processes.Processes(journal), folder
    )


def a_console(folder, journal):
    fields = {"label": "scripted", "stash_keys": "", "background_hook": None, "limit": 1, "spare": False}
    where = {"argv": ["/bin/sh", "-c", SCRIPT], "env": {"PATH": os.defpath}, "cwd": str(folder)}
    spec = Open(run="run", agent="dev", generation=1, clocks=Clocks(), **fields, **where)
    context = ConsoleContext(journal, processes.Processes(journal), folder / "hooks", folder, lambda: None)
    return Console(spec, context, Screen(folder / "recording", lambda _: None), Writes()).live()


@pytest.mark.parametrize("start", [a_check, a_console])
def test_cancelling_a_clean_up_leaves_no_process_and_no_descriptor_with_the_loop(tmp_path, start):
    (tmp_path / "leftover").write_text(LEFTOVER)

    async def scenario():
        watched = asyncio.get_running_loop()._selector.get_map()  # noqa: SLF001 - nothing public lists them
        before = set(watched)
        task = asyncio.create_task(start(tmp_path, Journal(tmp_path / "host.db")))
        async with asyncio.timeout(60):
            while not task.done():
                if (tmp_path / "ending").exists():
                    task.cancel()
                await asyncio.sleep(0.05)
        assert task.cancelled()
        assert set(watched) == before
        pid = int((tmp_path / "pid").read_text())
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE

    asyncio.run(scenario())
