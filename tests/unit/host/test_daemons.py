import asyncio

from teamrun.host.daemons import Daemon
from teamrun.host.journal import Journal
from teamrun.host.processes import Processes


def test_a_program_that_ends_at_once_has_failed_whatever_its_exit_code(tmp_path):
    async def first_failure():
        daemon = Daemon(Processes(Journal(tmp_path / "journal.db")), ["echo", "I am no server"], tmp_path / "log")
        async with asyncio.timeout(60), daemon.changed:
            return await daemon.changed.wait_for(lambda: daemon.failure)

    assert "I am no server" in asyncio.run(first_failure())
