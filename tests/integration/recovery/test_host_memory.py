"""Crash windows too narrow to hit from outside: a second host takes up the journal of the first."""

import asyncio
import subprocess
import sys

import psutil
import pytest

from teamrun.domain.console import Ending
from teamrun.domain.settings import Clocks
from teamrun.host.consoles import Consoles
from teamrun.host.journal import Journal
from teamrun.host.messages import Kind, Open, Write
from teamrun.host.processes import Processes, ProcessTree, Spawned, end_trees
from teamrun.store.home import Home
from tests.support.product import PATIENCE, until

LAUNCH = {"run": "run", "agent": "dev", "generation": 1}
CLI = r"""printf '\033]7501;state=idle\033\\'; read text; echo "$text" > heard"""


def next_host(folder):
    journal = Journal(folder / "host.db")
    consoles = Consoles(Home(folder), journal, Processes(journal))
    consoles.report_lost()
    return journal, consoles


def launch(folder):
    fields = {"label": "scripted", "stash_keys": "", "background_hook": None, "limit": 1, "spare": False}
    return Open(**LAUNCH, **fields, argv=["/bin/sh", "-c", CLI], env={}, cwd=str(folder), clocks=Clocks())


async def next_event(journal, kind):
    async with asyncio.timeout(PATIENCE):
        return await anext(event async for event in journal.follow() if event.kind is kind)


async def ending(journal):
    return await next_event(journal, Kind.ENDED)


def test_a_text_that_came_before_its_console_is_written_by_the_next_host(tmp_path):
    async def scenario():
        next_host(tmp_path)[1].write(Write(**LAUNCH, key="1", attempt=1, keys="the brief\n", receipt="none"))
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
        first.write(Write(**LAUNCH, key="1", attempt=1, keys="the brief\n", receipt="none"))
        assert (await ending(journal)).ending is Ending.EXITED
        journal.acknowledge("run", 2**62)
        journal, second = next_host(tmp_path)
        second.open(launch(tmp_path))
        assert (await ending(journal)).ending is Ending.LOST
        await asyncio.gather(first.release("run"), second.release("run"))

    asyncio.run(scenario())


def test_a_hook_that_is_left_to_the_next_host_is_masked(tmp_path):
    secret = "made-up-s3cr3t-value"
    unannounced = f"""echo '{{"output": "'$KEY'"}}' > "$TEAMRUN_HOOKS/1"; {CLI}"""
    fields = {"argv": ["/bin/sh", "-c", unannounced], "env": {"KEY": secret}, "secrets": [secret]}

    async def scenario():
        journal = Journal(tmp_path / "host.db")
        processes = Processes(journal)
        first, second = (Consoles(Home(tmp_path), journal, processes) for _ in range(2))
        first.open(launch(tmp_path).model_copy(update=fields))
        await next_event(journal, Kind.STATE)
        second.report_lost()
        hook = await next_event(journal, Kind.HOOK)
        await first.release("run")
        return hook

    assert asyncio.run(scenario()).payload == {"output": "*" * len(secret)}
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


def test_a_process_with_no_parent_and_no_variables_is_ended_by_its_own_home_alone(tmp_path):
    def leave_a_stray(home):
        def spawn(env):
            script = "env -i setsid sleep 600 > /dev/null 2>&1 & echo $!"
            parent = subprocess.Popen(["/bin/sh", "-c", script], env=env, stdout=subprocess.PIPE)
            strays.append(psutil.Process(int(parent.stdout.read())))
            until(lambda: strays[-1].name() == "sleep")
            parent.stdout.close()
            return Spawned(parent.pid, parent.poll)

        return host(home).start("run", {}, spawn)

    def host(home):
        return Processes(Journal(tmp_path / home))

    def sleeping():
        return [stray.is_running() and stray.status() != psutil.STATUS_ZOMBIE for stray in strays]

    async def scenario():
        first, *_ = map(leave_a_stray, ["ours", "ours", "another"])
        await host("ours").end(first)
        assert sleeping() == [False, True, True]
        for file in tmp_path.glob("ours*"):
            file.unlink()
        await host("ours").end_recorded()
        assert sleeping() == [False, False, True]
        await host("another").end_recorded()

    strays = []
    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"cwd": "/nonexistent/gone"}, "gone: "), ({"env": {"A=B": "c"}}, "'A=B'"), ({"env": {"A": "\0"}}, "'A'")],
)
def test_a_console_that_cannot_start_ends_with_the_cause(tmp_path, fault, cause):
    async def scenario():
        journal, consoles = next_host(tmp_path)
        consoles.open(launch(tmp_path).model_copy(update=fault))
        ended = await ending(journal)
        await consoles.release("run")
        return ended

    assert cause in asyncio.run(scenario()).output


def test_a_process_is_not_taken_for_ended_while_one_of_its_threads_lives():
    program = "import ctypes, threading, time; threading.Thread(target=time.sleep, args=[600]).start(); "
    program += "print(flush=True); ctypes.CDLL(None).pthread_exit(0)"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, start_new_session=True) as child:
        try:
            process = psutil.Process(child.pid)
            tree = ProcessTree(mark="none", pid=child.pid, born=process.create_time())
            child.stdout.readline()
            until(lambda: sys.platform != "linux" or process.status() == psutil.STATUS_ZOMBIE)
            asyncio.run(end_trees([tree]))
            assert child.poll() is not None
        finally:
            child.kill()
