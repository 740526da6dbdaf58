"""A console inside the sandbox is a terminal like any other."""

import asyncio
import socket
import sys
import urllib.request

import psutil

from teamrun.domain.console import ConsoleState
from teamrun.domain.sandbox import Policy, Refusal
from teamrun.domain.settings import Clocks
from teamrun.host.consoles import Consoles
from teamrun.host.journal import Journal
from teamrun.host.messages import Close, Kind, Open
from teamrun.host.processes import Processes
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from tests.support.loopback import LoopbackServer
from tests.support.package_index import PackageIndex
from tests.support.repositories import write

PATIENCE = 30
WHO = {"run": "run", "agent": "agent"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Shell:
    """bash as a console of a real host's."""

    def __init__(self, folder, policy):
        self.home = Home(folder / "home")
        self.home.create()
        self.journal = Journal(self.home.private / "journal.db")
        self.consoles = Consoles(self.home, self.journal, Processes(self.journal))
        self._spec = {
            "label": "scripted",
            "argv": ["bash", "--norc"],
            "env": {"PATH": "/usr/bin:/bin", "TERM": "dumb", "PYTHON": sys.executable},
            "cwd": str(folder / "work"),
            "clocks": Clocks(start=600),
            "stash_keys": "",
            "background_hook": None,
            "limit": 1,
            "spare": False,
            "sandbox": policy,
        }

    async def open(self, generation):
        self.consoles.open(request := Open(**WHO, generation=generation, **self._spec))
        self.console = self.consoles.find(request)
        await self.until(lambda: self.console.state is ConsoleState.STARTING)
        await self.run(f"echo up-$((0+{generation}))", f"up-{generation}")

    async def run(self, line, expected):
        self.console.type(line + "\r")
        await self.until(lambda: expected in self.screen)

    @property
    def screen(self):
        recording = self.home.recording(**WHO)
        return recording.read_text(errors="replace") if recording.exists() else ""

    async def until(self, condition):
        for _ in range(PATIENCE * 50):
            if await asyncio.to_thread(condition):
                return
            await asyncio.sleep(0.02)
        raise AssertionError(self.screen)

    async def event(self, kind):
        async with asyncio.timeout(PATIENCE):
            async for event in self.journal.follow():
                if event.kind is kind:
                    self.journal.acknowledge(event.run, event.seq)
                    return event
        return None


def fetched(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
    except OSError:
        return None


def sleeping():
    return [child for child in psutil.Process().children(recursive=True) if child.name() == "sleep"]


async def scenario(folder, server: LoopbackServer):
    (work := folder / "work").mkdir()
    write(folder, {"work/config": "", "key": "", "tool/settings": "shown"})
    logins = [folder / name for name in ("key", "new-key", "tool/login", "new-tool/login")]
    paths = {
        "unwritable": [str(work / "config")],
        "unreadable": list(map(str, [folder / "home", work / "key", *logins])),
    }
    shell = Shell(folder, Policy(writable=[str(work)], reserved=[str(work / ".held")], serves=True, **paths))
    await shell.open(1)

    await shell.run("trap 'echo size-$(stty size)' WINCH; echo trap-$((1+1))", "trap-2")
    shell.console.resize((31, 97))
    await shell.run("", "size-31 97")
    shell.console.type("sleep 600\r")
    await shell.until(sleeping)
    await shell.run("\x03", "^C")
    await shell.run("echo code-$?", "code-130")

    await shell.run('echo \'{"said": 1}\' > "$TEAMRUN_HOOKS/7" && echo 7 > "$TEAMRUN_HOOKS/bell"', "bell")
    assert (await shell.event(Kind.HOOK)).payload == {"said": 1}

    connect = f"(: < /dev/tcp/127.0.0.1/{server.server_port})"
    await shell.run(f"{connect}; echo first-$?", "first-1")
    assert (await shell.event(Kind.REFUSED)).refusal == Refusal(kind="port", what=str(server.server_port))
    ask = "$PYTHON -c 'import urllib.request as r; r.urlopen(\"http://files.invalid/\")' 2>&1 | tail -1"
    await shell.run(ask, "403")
    assert (await shell.event(Kind.REFUSED)).refusal == Refusal(kind="host", what="files.invalid")
    shell.console.allow([], [server.server_port])
    await shell.run(f"until {connect}; do sleep 0.05; done; echo second-$?", "second-0")

    for file in (*logins, work / "config", work / "key"):  # as an editor saves
        write_atomically(file, "new")
    await shell.run(f"echo $(cat {' '.join(map(str, logins))} ../tool/settings 2>&- | sed 's/^/only-/')", "only-shown")
    await shell.run("while [ -w config ] || [ -s key ]; do sleep 0.05; done; mkdir .held/a; echo held-$?", "held-1")

    port = free_port()
    shell.console.type(f"echo served > page; $PYTHON -m http.server --bind 127.0.0.1 {port} &\r")
    await shell.until(lambda: fetched(f"http://127.0.0.1:{port}/page") == b"served\n")

    shell.console.type("kill -KILL $$\r")
    assert (await shell.event(Kind.ENDED)).exit_code == 137
    assert "Killed" not in shell.screen, "no shell of the sandbox's quotes its command"

    await shell.open(2)
    lasting = 'trap "echo bye > last-words; exit" TERM; while :; do sleep 600 & wait; done'
    shell.console.type(f"setsid sleep 600 & exec sh -c '{lasting}'\r")
    await shell.until(lambda: len(sleeping()) == 2)
    started = psutil.Process().children(recursive=True)
    await shell.consoles.close(Close(**WHO, generation=2))
    return started, shell.home


def test_it_is_resized_interrupted_widened_and_ended(tmp_path):
    before = set(psutil.Process().children(recursive=True))
    with PackageIndex() as server:
        started, home = asyncio.run(scenario(tmp_path, server))
    alive = [each for each in set(started) - before if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
    assert not alive
    assert (tmp_path / "work/last-words").read_text() == "bye\n"
    assert not (tmp_path / "work/.held").exists()
    assert not list(home.sandboxes.iterdir())
