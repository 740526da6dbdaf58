"""Consoles without processes, under the rules of `teamrun.host`: generations, keyed writes and a numbered journal."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from teamrun.domain.console import ConsoleState, Ending
from teamrun.domain.run import commands as c
from teamrun.domain.run import events as e
from teamrun.domain.run.stalls import Reason
from teamrun.host.writes import Writes


@dataclass
class Write:
    command: c.Deliver
    key: str
    generation: int
    attempt: int


@dataclass
class Console:
    host: "Host"
    spec: c.Open
    state: ConsoleState = ConsoleState.STARTING
    awaited: Write | None = None
    ready: bool = False
    interrupted: bool = False
    overrun_clock: bool = False

    @property
    def in_turn(self):
        return self.ready and self.state in {ConsoleState.WORKING, ConsoleState.BLOCKED}

    @property
    def has_mail(self):
        return bool(self.awaited) or self.host.writes[self.spec.agent].waiting(self.spec.generation)

    def emit(self, kind, **fields):
        self.host.emit(kind(agent=self.spec.agent, generation=self.spec.generation, **fields))

    def report(self, state, reason=None, *, attended=False, **more):
        self.state = state
        self.emit(e.StateChanged, state=state, reason=reason, attended=attended, **more)
        if state.free:
            self.ready, self.interrupted, self.overrun_clock = True, False, False
        self.pump()

    def pump(self):
        if self.state.free and not self.awaited and self.has_mail:
            self.awaited = self.host.writes[self.spec.agent].take()

    def confirm(self):
        write, self.awaited = self.awaited, None
        if write.command.delivery.purpose != "compact":
            self.state = ConsoleState.WORKING
        self.host.writes[self.spec.agent].confirm(write.key)
        self.host.heard.append(write.command)
        conversation = self.spec.conversation or f"{self.spec.agent}-{self.spec.generation}"
        self.emit(e.Hooked, confirms=write.key, state=self.state, conversation=conversation)
        self.pump()

    def swallow(self):
        write, self.awaited = self.awaited, None
        self.alarm("unconfirmed", key=write.key)

    def alarm(self, kind, **fields):
        self.emit(e.Alarm, type=kind, **fields)

    def end(self, ending=Ending.EXITED, **fields):
        del self.host.consoles[self.spec.agent]
        self.emit(e.Ended, ending=ending, **fields)

    def prompt(self):
        self.report(ConsoleState.BLOCKED, Reason.PERMISSION_PROMPT)


@dataclass
class Host:
    consoles: dict[str, Console] = field(default_factory=dict)
    generations: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    writes: dict[str, Writes] = field(default_factory=lambda: defaultdict(Writes))
    journal: deque = field(default_factory=deque)
    """Events that the run has yet to be given."""
    heard: list[c.Deliver] = field(default_factory=list)
    """Every text that a CLI confirmed."""
    seq: int = 0

    def emit(self, event):
        self.seq += 1
        self.journal.append(event.model_copy(update={"seq": self.seq}))

    def post(self, event):
        if console := self.consoles.get(event.agent):
            console.overrun_clock = True
        self.emit(event)

    def carry_out(self, command):  # noqa: C901 - a case for each command
        console = self.consoles.get(getattr(command, "agent", None))
        console = console if console and console.spec.generation == command.generation else None
        match command:
            case c.Open(agent=agent) if command.generation > self.generations[agent]:
                self.generations[agent], self.consoles[agent] = command.generation, Console(self, command)
            case c.Deliver():
                self.writes[command.agent].add(
                    Write(command, command.delivery.key, command.generation, command.attempt)
                )
                if console:
                    console.pump()
            case c.Withdraw():
                self.writes[command.agent].confirm(command.delivery)
            case c.Interrupt() if console and console.in_turn:
                console.interrupted = console.overrun_clock = True
            case c.Stop():
                for agent, generation in command.consoles.items():
                    if generation >= self.generations[agent]:
                        self.generations[agent] = generation
                        self.consoles.pop(agent, None)
            case c.Rewind() | c.SaveItem() | c.CloseItem():
                self.carry_out(command.stop)
            case c.Release():
                self.consoles.clear()
                self._forget()

    def reboot(self, *, wait_for_word=False):
        for console in list(self.consoles.values()):
            console.end(Ending.LOST, wait_for_word=wait_for_word)
        self._forget()

    def _forget(self):
        self.generations.clear()
        self.writes.clear()
