"""Crash windows too narrow to hit from outside: a second host takes up the journal of the first."""

import asyncio
import subprocess
import sys

import psutil

from teamrun.domain.console import Ending
from teamrun.domain.settings import Clocks
from teamrun.host.consoles import Consoles
from teamrun.host.journal import Journal
from teamrun.host.messages import Kind, Open, Write
from teamrun.host.processes import Family, Processes, end_families
from teamrun.store.home import Home
from tests.support.product import PATIENCE, until

SEAT = {"run": "run", "agent": "dev", "generation": 1}
CLI = r"""printf '\033]7501;state=idle\033\\'; read text; echo "$text" > heard"""


def next_host(folder):
    journal = Journal(folder / "host.db")
    consoles = Consoles(Home(folder), journal, Processes(journal))
    consoles.report_lost()
    return journal, consoles


def launch(folder):
    fields = {"label": "scripted", "stash_keys": "", "background_hook": None, "limit": 1, "spare": False}
    return Open(**SEAT, **fields, argv=["/bin/sh", "-c", CLI], env={}, cwd=str(folder), clocks=Clocks())


async def ending(journal):
    async with asyncio.timeout(PATIENCE):
        return await anext(event async for event in journal.follow() if event.kind is Kind.ENDED)


def test_a_text_that_came_before_its_console_is_written_by_the_next_host(tmp_path):
    async def scenario():
        next_host(tmp_path)[1].write(Write(**SEAT, key="1", attempt=1, keys="the brief\n", receipt="none"))
        journal, consoles = next_host(tmp_path)
        consoles.open(launch(tmp_path))
        await ending(journal)
        await consoles.release("run")

    asyncio.run(scenario())
    assert (tmp_path / "heard").read_text() == "the brief\n"


def test_a_launch_that_has_ended_is_not_started_again_by_the_next_host(tmp_path):
    async def scenario():
        journal, first = next_host(tmp_path)
        first.open(launch(tmp_path))
        first.write(Write(**SEAT, key="1", attempt=1, keys="the brief\n", receipt="none"))
        assert (await ending(journal)).ending is Ending.EXITED
        journal.acknowledge("run", 2**62)
        journal, second = next_host(tmp_path)
        second.open(launch(tmp_path))
        assert (await ending(journal)).ending is Ending.LOST
        await asyncio.gather(first.release("run"), second.release("run"))

    asyncio.run(scenario())


def test_a_console_whose_folder_is_gone_ends_with_the_cause(tmp_path):
    async def scenario():
        journal, consoles = next_host(tmp_path)
        consoles.open(launch(tmp_path / "gone"))
        ended = await ending(journal)
        await consoles.release("run")
        return ended

    assert "gone: " in asyncio.run(scenario()).output


def test_a_process_is_not_taken_for_ended_while_one_of_its_threads_lives():
    program = "import ctypes, threading, time; threading.Thread(target=time.sleep, args=[600]).start(); "
    program += "print(flush=True); ctypes.CDLL(None).pthread_exit(0)"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, start_new_session=True) as child:
        try:
            process = psutil.Process(child.pid)
            family = Family(mark="none", pid=child.pid, born=process.create_time())
            child.stdout.readline()
            until(lambda: sys.platform != "linux" or process.status() == psutil.STATUS_ZOMBIE)
            asyncio.run(end_families([family]))
            assert child.poll() is not None
        finally:
            child.kill()
