"""Runs checks and set-up scripts unattended, and cuts off those that fall silent or pass their budget."""

import asyncio
import os
import subprocess
import termios
import tty
import uuid
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from teamrun.domain.checks import CutOff, Executed
from teamrun.domain.console import COLUMNS, ROWS
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.sandbox.refusals import Refusal, mask_refusal
from teamrun.host import descriptors
from teamrun.host.clock import Countdown
from teamrun.host.journal import Journal, RecordKind
from teamrun.host.log_files import append_masked, last_words
from teamrun.host.messages import Execute
from teamrun.host.processes import Processes, Spawned
from teamrun.host.pty import Pty
from teamrun.host.sandbox import runtime
from teamrun.host.sandbox.availability import explain
from teamrun.host.sandbox.complaints import refusals_in
from teamrun.host.sandbox.launch import Sandbox

ABANDONED = "The command is no longer wanted."
"""The error for a check that was abandoned. The journal stores these very words as its result."""
OUTPUT_SEARCHED = 2**18
UNATTENDED = {"PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true"}


async def execute(request: Execute, processes: Processes, sandboxes: Path) -> Executed:
    """Run one check. Its output goes to a terminal, so nothing buffers, but no controlling one, so nothing prompts."""
    cut_off: asyncio.Future[CutOff] = asyncio.get_running_loop().create_future()

    def cut(reason: CutOff) -> None:
        if not cut_off.done():
            cut_off.set_result(reason)

    silence = Countdown(request.check.silence_seconds, lambda: cut("no output"))
    budget = Countdown(request.check.budget_seconds, lambda: cut("over budget"))
    longest_silence = 0.0
    Path(request.log).parent.mkdir(parents=True, exist_ok=True)
    Path(request.log).unlink(missing_ok=True)  # noqa: ASYNC240 - one call

    def spawn(env: dict[str, str]) -> Spawned:
        process = subprocess.Popen(
            argv,
            cwd=request.cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=theirs,
            start_new_session=True,
            preexec_fn=descriptors.restore_limit,  # noqa: PLW1509 - it takes no lock
        )
        return Spawned(process.pid, process.poll)

    def received(data: bytes) -> None:
        nonlocal longest_silence
        if silence.running:
            longest_silence = max(longest_silence, silence.elapsed)
            silence.restart()
        with suppress(OSError):  # a full disk is reported elsewhere, and is no verdict on the check
            append_masked(log, data, request.secrets)

    async with AsyncExitStack() as cleanups:  # each runs, whatever becomes of the one before
        log = cleanups.enter_context(open(request.log, "a+b", 0))  # noqa: ASYNC230, PTH123, SIM115
        ours, theirs = os.openpty()
        cleanups.callback(os.close, ours)
        cleanups.callback(os.close, theirs)
        tty.setraw(theirs)
        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
        cleanups.callback((terminal := Pty(ours, received)).detach)
        stdout = _pipe_to(request, received, cleanups) if request.output else theirs
        argv, env, sandbox = request.check.argv, request.env | UNATTENDED, None
        if request.sandbox:
            sandbox = cleanups.enter_context(Sandbox(request.sandbox, sandboxes / uuid.uuid4().hex))
            argv, env = sandbox.command(argv, env)
        child = processes.start(request.run, env, spawn)
        cleanups.push_async_callback(processes.end, child)
        for clock in (silence, budget):
            clock.restart()
            cleanups.callback(clock.stop)
        await asyncio.wait([child.exited, cut_off], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
        ended = child.exited.done()
        refusals = []
        if sandbox:
            terminal.drain()
            refusals = _refusals(sandbox, request, ended=ended)
        return Executed(
            exit_code=child.exited.result() if ended else None,
            cut_off=None if ended else cut_off.result(),
            seconds=round(budget.elapsed, 2),
            longest_silence_seconds=round(max(longest_silence, silence.elapsed), 2),
            refusals=refusals,
        )


def _pipe_to(request: Execute, received: Callable[[bytes], None], cleanups: AsyncExitStack) -> int:
    """On a terminal, programs such as `ls` would print their lines in columns and colours."""
    file = cleanups.enter_context(open(str(request.output), "a+b", 0))  # noqa: PTH123, SIM115
    file.truncate(0)
    ours, theirs = os.pipe()
    cleanups.callback(os.close, ours)
    cleanups.callback(os.close, theirs)
    lost: list[OSError] = []

    def keep(data: bytes) -> None:
        received(data)
        try:
            append_masked(file, data, request.secrets)
        except OSError as error:
            lost.append(error)

    def require_whole() -> None:
        if lost:  # a list that is cut short would pass for a shorter one
            raise TeamrunError(f"The command's output could not be kept: {lost[0]}")

    cleanups.callback(require_whole)
    cleanups.callback(Pty(ours, keep).detach)
    return theirs


def _refusals(sandbox: Sandbox, request: Execute, *, ended: bool) -> list[Refusal]:
    output = last_words(Path(request.log), OUTPUT_SEARCHED)
    if ended and not sandbox.started:  # that is no verdict on the check
        raise UnavailableError(explain(output, runtime.folder()))
    found = [*sandbox.refusals, *refusals_in(output, sandbox.policy)]
    return [mask_refusal(refusal, request.secrets) for refusal in found]


def _keys_of(key: str) -> tuple[str, str]:
    """Those by which it is abandoned: `12-set-up` is a part of the command `12`, and goes with that."""
    return key, key.partition("-")[0]


class Checks:
    """The checks under way. Asking again under the same key joins the one that runs, or gets its result."""

    def __init__(self, journal: Journal, processes: Processes, sandboxes: Path) -> None:
        self._sandboxes = sandboxes
        self._journal = journal
        self._processes = processes
        self._running: dict[tuple[str, str], asyncio.Task[Executed]] = {}

    @property
    def runs(self) -> set[str]:
        return {run for run, _ in self._running}

    async def execute(self, request: Execute) -> Executed:
        result, whole = (self._journal.get(RecordKind.RESULT, f"{request.run}/{k}") for k in _keys_of(request.key))
        if ABANDONED in {result, whole}:
            raise TeamrunError(ABANDONED)
        if result:
            return Executed.model_validate_json(result)
        key = (request.run, request.key)
        if key not in self._running:
            self._running[key] = asyncio.create_task(self._execute(request))
            self._running[key].add_done_callback(lambda _: self._running.pop(key))
        await asyncio.wait([task := self._running[key]])
        if task.cancelling():  # with no answer, the caller would ask again and so run it again
            raise TeamrunError(ABANDONED)
        return task.result()

    async def release(self, run: str, key: str | None = None) -> None:
        if key:  # its request may still be on the way
            self._journal.put(RecordKind.RESULT, f"{run}/{key}", run, ABANDONED)
        tasks = [task for (owner, k), task in self._running.items() if owner == run and key in {None, *_keys_of(k)}]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*map(asyncio.shield, tasks), return_exceptions=True)
        if key is None:
            self._journal.drop(RecordKind.RESULT, self._journal.all(RecordKind.RESULT, run))

    async def _execute(self, request: Execute) -> Executed:
        result = await execute(request, self._processes, self._sandboxes)
        self._journal.put(RecordKind.RESULT, f"{request.run}/{request.key}", request.run, result.model_dump_json())
        return result
