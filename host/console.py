"""One launch of an agent's CLI: what state it is in, and when a text may be written to it."""

import asyncio
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ptyprocess import PtyProcess

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.masking import mask
from teamrun.domain.sandbox.refusals import mask_refusal
from teamrun.host import descriptors
from teamrun.host.cleanup import run_to_end
from teamrun.host.clock import Countdown
from teamrun.host.draft import Draft, is_typing
from teamrun.host.hooks import HookFolder
from teamrun.host.journal import Journal, RecordKind
from teamrun.host.messages import HOOKS_VARIABLE, Kind, Open, Write
from teamrun.host.outside_servers import OutsideServers
from teamrun.host.processes import Child, Processes, Spawned
from teamrun.host.pty import Pty
from teamrun.host.sandbox.attended import AttendedSandbox
from teamrun.host.screen import Screen, Size
from teamrun.host.terminal import Scanner, masked_report
from teamrun.host.writes import ConsoleRecord, Writes

BYTES_PER_SECOND = 2_000_000
"""A console's top rate of output: far above what a CLI draws, yet too low to take the CPU from the others."""
LAST_OUTPUT_BYTES = 2**14
PAUSE_SECONDS = 2
"""A person who has not typed for this long is between thoughts, and their line may be set aside."""
PRESENCE_SECONDS = 10
DRAW_SECONDS = 0.5
"""An error that comes with no words is reported after this long, by when the CLI has drawn them."""
INTERRUPT = b"\x1b"
EXIT_NOTICE = b"\x1b[0m\r\n[teamrun] The CLI has exited. Leave this console (Ctrl-] in a terminal) to go on.\r\n"
_REPORTED = {
    "idle": ConsoleState.IDLE,
    "done": ConsoleState.IDLE,
    "working": ConsoleState.WORKING,
    "blocked": ConsoleState.BLOCKED,
    "error": ConsoleState.ERROR,
}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


@dataclass(frozen=True)
class ConsoleContext:
    journal: Journal
    processes: Processes
    hooks: Path
    sandboxes: Path
    changed: Callable[[], None]
    """Called when a console may have given up its slot, or become free to."""


class Console:
    def __init__(self, spec: Open, context: ConsoleContext, screen: Screen, writes: Writes) -> None:
        self.spec = spec
        self.state = ConsoleState.QUEUED
        self.idle_since = time.monotonic()
        self._context = context
        self._screen = screen
        self._writes = writes
        self._record = ConsoleRecord(
            spec=spec.model_copy(update={"env": {}, "secrets": [], "sandbox": None, "servers": []}),
            hooks=str(context.hooks / uuid.uuid4().hex),
        )
        self._scanner = Scanner()
        self._draft = Draft()
        self._last_output = b""
        self._awaited: Write | None = None
        self._ready = self._used = self._box_touched = self._prompted_by_person = self._silent = False
        self._closing: asyncio.Future[Ending | None] = asyncio.get_running_loop().create_future()
        self._process: PtyProcess | None = None
        self._pty: Pty | None = None
        self._hooks: HookFolder | None = None
        self.sandbox: AttendedSandbox | None = None
        self._servers = OutsideServers(spec.run, context.processes)
        self._start_clock = Countdown(spec.clocks.start, self._not_ready)
        self._receipt_clock = Countdown(spec.clocks.receipt, self._unconfirmed)
        self._held_clock = Countdown(spec.clocks.receipt, lambda: self.emit(Kind.HELD))
        self._silence_clock = Countdown(spec.clocks.silence, self._fell_silent)
        self._overrun_clock = Countdown(spec.clocks.overrun, lambda: self.emit(Kind.OVERRUN))
        self._drawing = Countdown(DRAW_SECONDS, lambda: self._reported(ConsoleState.ERROR, {}))
        self._typing = Countdown(PAUSE_SECONDS, self.pump)
        self._presence = Countdown(PRESENCE_SECONDS, context.changed)
        self._save()

    @property
    def closing(self) -> bool:
        return self._closing.done()

    @property
    def wanted(self) -> bool:
        return not self.spec.spare or self._writes.waiting(self.spec.generation)

    @property
    def evictable(self) -> bool:
        in_use = self._awaited or self._writes.waiting(self.spec.generation) or self._presence.running
        unused_spare = self.spec.spare and not self._used
        return not self.closing and not in_use and (self.state.free or unused_spare)

    async def live(self) -> None:
        """Start the CLI, and return when all of it has ended."""
        self.state = ConsoleState.STARTING
        try:
            child = self._start()
        except OSError as error:
            self._last_output = f"{self.spec.argv[0]} cannot be started in {self.spec.cwd}: {error}".encode()
            await self._servers.close()
            self.finish(Ending.EXITED, 127)
            return
        outcomes: list[asyncio.Future[Any]] = [child.exited, self._closing]
        try:
            await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await run_to_end(self._end(child))

    async def _end(self, child: Child) -> None:
        self.close(Ending.EXITED)
        exit_code = None
        try:
            await asyncio.gather(self._context.processes.end(child), self._servers.close())
            exit_code = await child.exited
        finally:
            self.finish(self._closing.result(), exit_code)

    def close(self, ending: Ending | None) -> None:
        """Have the console end. `ending` is None when the service asked for that, and needs no report."""
        if not self.closing:
            self._closing.set_result(ending)

    def finish(self, ending: Ending | None, exit_code: int | None = None) -> None:
        self.close(ending)
        attended = self._presence.running
        if self._pty and self._process:
            self._pty.detach()
            self._process.close()
        if self._hooks:
            self._hooks.close()
        if self.sandbox:
            self.sandbox.close()
        self._pty = self._process = self._hooks = self.sandbox = None
        for clock in vars(self).values():
            if isinstance(clock, Countdown):
                clock.stop()
        self.state = ConsoleState.CLOSED
        if ending is Ending.EXITED and attended:
            self._screen.show(EXIT_NOTICE)
        if ending:
            self.emit(Kind.ENDED, ending=ending, exit_code=exit_code, attended=attended, output=self._output)
        self._context.journal.drop(RecordKind.CONSOLE, [self._record.hooks])

    def emit(self, kind: Kind, **details: Any) -> None:  # noqa: ANN401 - checked by Event
        self._context.journal.append(self._record.event(kind, ready_before=self._ready, **details))

    def pump(self) -> None:
        """Write the next text, if nothing stands in its way."""
        waiting = self._writes.waiting(self.spec.generation)
        if not (self._pty and waiting and self.state.free) or self._awaited or self.closing:
            self._held_clock.stop()
            return
        if self._typing.running or (self._draft and not self.spec.stash_keys):
            if not self._held_clock.running:
                self._held_clock.restart()
            return
        self._held_clock.stop()
        self._awaited = write = self._writes.take()
        self._record.receipts[write.key] = write.receipt
        self._save()
        self._used, self._prompted_by_person = True, False
        # The stash costs a CLI tens of milliseconds, so it is spared where the input box must be empty.
        stash = self.spec.stash_keys if self._box_touched else ""
        self._pty.write((stash + write.keys).encode())
        self._receipt_clock.restart()

    def type(self, keys: str) -> None:
        if not self._pty:
            return
        self._pty.write(keys.encode(errors="replace"))
        if is_typing(keys):
            self._used = self._box_touched = True
            self._presence.restart()
            if self._ready and self.state is not ConsoleState.BLOCKED:
                self._prompted_by_person |= self._draft.feed(keys)
                self._typing.restart()

    def interrupt(self) -> None:
        if self._pty and self.state in {ConsoleState.WORKING, ConsoleState.BLOCKED}:
            self._pty.write(INTERRUPT)
            self._box_touched = True  # an early interrupt puts the prompt back
            self._overrun_clock.restart()

    def resize(self, size: Size) -> None:
        if self._process:
            self._process.setwinsize(*size)

    def allow(self, hosts: list[str], ports: list[int]) -> None:
        if policy := self.spec.sandbox:
            policy.hosts, policy.ports = sorted({*policy.hosts, *hosts}), sorted({*policy.ports, *ports})
            if self.sandbox:
                self.sandbox.allow(policy.hosts, policy.ports)

    def before_post(self) -> None:
        """An agent's call comes after the hooks that ran before it, and starts the clock on the rest of its turn."""
        if self.sandbox:
            self.sandbox.drain()
        if self._hooks:
            self._hooks.drain()
            self._moved()
            self._overrun_clock.restart()

    @property
    def _output(self) -> str:
        return self._last_output.decode(errors="replace")

    def _save(self) -> None:
        self._context.journal.put(RecordKind.CONSOLE, self._record.hooks, self.spec.run, self._record.model_dump_json())

    def _start(self) -> Child:
        self._hooks = HookFolder(Path(self._record.hooks), self.spec.secrets, self._hooked)
        for server in self.spec.servers:
            self._servers.offer(server)
        argv, env = self.spec.argv, {**self.spec.env, HOOKS_VARIABLE: self._record.hooks}
        if policy := self.spec.sandbox:
            self.sandbox = AttendedSandbox(
                policy.model_copy(update={"writable": [*policy.writable, os.path.realpath(self._record.hooks)]}),
                self._context.sandboxes / uuid.uuid4().hex,
                lambda refusal: self.emit(Kind.REFUSED, refusal=mask_refusal(refusal, self.spec.secrets)),
            )
            argv, env = self.sandbox.command(argv, env)
        child = self._context.processes.start(self.spec.run, env, lambda marked: self._spawn(argv, marked))
        self._start_clock.restart()
        return child

    def _spawn(self, command: list[str], env: dict[str, str]) -> Spawned:
        # Through `env`, because ptyprocess would look the program up on the host's own PATH.
        argv = ["/usr/bin/env", *command]

        def enter() -> None:
            os.chdir(self.spec.cwd)  # given a `cwd` that is gone, ptyprocess would leave its fork on as a second host
            descriptors.restore_limit()

        self._process = process = PtyProcess.spawn(argv, env=env, preexec_fn=enter, dimensions=self._screen.size)
        process.delayafterclose = 0
        self._pty = Pty(process.fd, self._received, BYTES_PER_SECOND)
        return Spawned(
            process.pid, lambda: None if process.isalive() else process.exitstatus or -(process.signalstatus or 0)
        )

    def _received(self, data: bytes) -> None:
        scanned = self._scanner.feed(data)
        self._screen.show(scanned.display, self.spec.secrets)
        self._last_output = mask(self._last_output + scanned.display, self.spec.secrets)[-LAST_OUTPUT_BYTES:]
        if self._pty:
            self._pty.write(scanned.answers)
        for report in scanned.reports:
            state = _REPORTED.get(report.get("state", ""))
            of_a_task = "id" in report and state is not ConsoleState.BLOCKED
            if self._hooks and state and not (self.closing or of_a_task):
                self._hooks.drain()  # a hook that ran first counts first
                if state is ConsoleState.ERROR and "msg" not in report:
                    self._drawing.restart()
                    continue
                if self._drawing.running:
                    self._drawing.stop()
                    self._reported(ConsoleState.ERROR, {})
                self._reported(state, masked_report(report, self.spec.secrets))

    def _reported(self, state: ConsoleState, report: dict[str, str]) -> None:
        if state is self.state or (self.state, state) == (ConsoleState.BACKGROUND, ConsoleState.WORKING):
            return
        starts_our_turn = state is ConsoleState.WORKING and self._awaited and self.state.free
        self.state = state
        self._start_clock.stop()
        if not starts_our_turn:  # its receipt will say so
            explained = state in {ConsoleState.BLOCKED, ConsoleState.ERROR}
            attended = self._prompted_by_person or (self._presence.running and self._ready)
            self.emit(
                Kind.STATE, state=state, report=report, attended=attended, output=self._output if explained else ""
            )
        self._moved()
        self._receipt_clock.stop()
        if state.free:
            self._ready, self.idle_since = True, time.monotonic()
            self._overrun_clock.stop()
            if self._awaited:
                self._receipt_clock.restart()
        self.pump()
        self._context.changed()

    def _hooked(self, payload: dict[str, Any], text: str) -> None:
        key = self._record.redeem(text)
        if self._awaited and self._awaited.key == key:
            if self._awaited.starts_turn and self.state.free:
                self.state = ConsoleState.WORKING  # its own report is on the way
            self._awaited = None
            self._receipt_clock.stop()
        self.emit(Kind.HOOK, payload=payload, key=key, state=self.state)
        if self.sandbox and not key:  # a hook may quote a command's output
            self.sandbox.read_complaints("\n".join(_texts(payload)))
        if key:
            self._writes.confirm(key)
            self._save()
            self.pump()
        elif self._pty and self.spec.background_hook and re.search(self.spec.background_hook, text):
            self._reported(ConsoleState.BACKGROUND, {})
        self._moved()

    def _moved(self) -> None:
        if self._silent:
            self._silent = False
            self.emit(Kind.MOVING)
        self._silence_clock.restart()

    def _fell_silent(self) -> None:
        self._silent = self.state is ConsoleState.WORKING
        self.emit(Kind.SILENT)

    def _not_ready(self) -> None:
        self.emit(Kind.NOT_READY, attended=self._screen.watched, output=self._output)

    def _unconfirmed(self) -> None:
        if self._awaited:
            self.emit(Kind.UNCONFIRMED, key=self._awaited.key, output=self._output)
            self._awaited, self._box_touched = None, True
            self._context.changed()
