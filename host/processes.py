"""Starting processes so that all of each can be ended later, even by another host.

A process tree is a process, its descendants, its session, and whatever carries its mark: that finds a child which
left the session and lost its parent. All marks of one home begin alike, so its processes are found even without their
records.
"""

import asyncio
import errno
import os
import signal
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass

import psutil

from teamrun.domain.model import Model
from teamrun.host import descriptors, marks
from teamrun.host.cleanup import run_to_end
from teamrun.host.control import MARK_VARIABLE
from teamrun.host.journal import Journal, RecordKind

GRACE_SECONDS = 2.0
NO_RUN = ""
"""The owner of the service and of Temporal."""


class ProcessTree(Model):
    mark: str
    pid: int | None = None
    born: float | None = None
    """The start time, which tells the process from a later one with its id."""


@dataclass(frozen=True)
class Spawned:
    pid: int
    poll: Callable[[], int | None]
    """The exit code, negative for a signal; None while it runs."""


@dataclass(frozen=True)
class Child:
    tree: ProcessTree
    exited: asyncio.Future[int]


def _members(trees: Collection[ProcessTree]) -> set[psutil.Process]:
    wanted = tuple(tree.mark for tree in trees)
    # The host is left out, since it carries a mark itself while it starts a process.
    everyone = {p: p.info for p in psutil.process_iter(["ppid", "create_time"]) if p.pid != os.getpid()}
    heads = {(tree.pid, tree.born) for tree in trees}
    leaders = {p.pid for p, info in everyone.items() if (p.pid, info["create_time"]) in heads}
    found: set[psutil.Process] = set()
    for process in everyone:
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in leaders or marks.carries(process, wanted):
                found.add(process)
    pids = {process.pid for process in found}
    while children := {p for p, info in everyone.items() if info["ppid"] in pids} - found:
        found |= children
        pids = {process.pid for process in children}
    return set(filter(_alive, found))


def _alive(process: psutil.Process) -> bool:
    """A process reads as a zombie once its first thread is gone, and holds its ports until the last is."""
    with suppress(psutil.Error):
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    return False


async def end_trees(trees: Collection[ProcessTree]) -> None:
    """Send SIGTERM, then SIGKILL, until no process is left: a dying process may have started another."""
    signals = [signal.SIGTERM, signal.SIGCONT]
    members: set[psutil.Process] = set()
    while members := set(filter(_alive, members)) | await asyncio.to_thread(_members, trees):
        for process in list(members):
            try:
                for number in signals:
                    process.send_signal(number)
            except psutil.Error:
                members.discard(process)
        if not members:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                while any(map(_alive, members)):  # noqa: ASYNC110 - only a parent is told of an exit
                    await asyncio.sleep(0.005)
        signals = [signal.SIGKILL]


def _refuse_unusable(env: Mapping[str, str]) -> None:
    """A bad variable, found only at the exec, would leave ptyprocess's fork running on as a second host."""
    for name, value in env.items():
        if not name or "=" in name or "\0" in name + value:
            raise OSError(errno.EINVAL, f"The variable {name!r} has = in its name, or holds a null. Mend it")


class Processes:
    def __init__(self, journal: Journal) -> None:
        self._prefix = marks.prefix_for(journal.path)
        self._journal = journal
        self._running: dict[Spawned, asyncio.Future[int]] = {}
        self._stopping = False
        asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, self._reap)

    def start(self, run: str, env: Mapping[str, str], spawn: Callable[[dict[str, str]], Spawned]) -> Child:
        """`spawn` starts the process in a session of its own, with the environment that it is given."""
        if self._stopping:
            raise asyncio.CancelledError
        _refuse_unusable(env)
        if run != NO_RUN:
            descriptors.require_spare()
        tree = ProcessTree(mark=marks.new_mark(self._prefix))
        self._record(run, tree)  # before the start, so that no crash leaves it unrecorded
        try:
            # The service runs the user's login shell, whose ssh-agent or the like is not ours to hunt down.
            with nullcontext() if run == NO_RUN else marks.in_limit(tree.mark):
                spawned = spawn({**env, MARK_VARIABLE: tree.mark})
        except OSError:
            self._journal.drop(RecordKind.PROCESS, [tree.mark])
            raise
        tree.pid, tree.born = spawned.pid, psutil.Process(spawned.pid).create_time()
        self._record(run, tree)
        self._running[spawned] = asyncio.get_running_loop().create_future()
        return Child(tree, self._running[spawned])

    async def end(self, child: Child) -> None:
        await run_to_end(self._end([child.tree]))

    async def end_recorded(self) -> None:
        """End all that an earlier host started. Its service goes last: should this host die, that starts another."""
        daemons = self._recorded(NO_RUN)
        if of_runs := [tree for tree in self._recorded() if tree not in daemons]:
            await self._end(of_runs)
        await self._end_all()

    async def stop(self) -> None:
        """End everything unnoticed, as a crash would, so that the next host picks up in one way only."""
        self._stopping = True
        await run_to_end(self._end_all())

    async def _end_all(self) -> None:
        # Both are made to be killed, and Temporal takes seconds to stop when asked.
        for daemon in self._recorded(NO_RUN):
            with suppress(psutil.Error):
                if daemon.pid and (process := psutil.Process(daemon.pid)).create_time() == daemon.born:
                    process.kill()
        await self._end([*self._recorded(), ProcessTree(mark=self._prefix)])

    async def _end(self, trees: Collection[ProcessTree]) -> None:
        await end_trees(trees)
        self._journal.drop(RecordKind.PROCESS, [tree.mark for tree in trees])

    def _recorded(self, run: str | None = None) -> list[ProcessTree]:
        return [ProcessTree.model_validate_json(body) for body in self._journal.all(RecordKind.PROCESS, run).values()]

    def _record(self, run: str, tree: ProcessTree) -> None:
        self._journal.put(RecordKind.PROCESS, tree.mark, run, tree.model_dump_json())

    def _reap(self) -> None:
        for spawned in list(self._running):
            if (code := spawned.poll()) is not None:
                exited = self._running.pop(spawned)
                if not self._stopping and not exited.done():
                    exited.set_result(code)
