"""A job's cancellation. It interrupts only waiting: never the host's start, which would orphan it, nor the clean-up."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Cancellation:
    def __init__(self) -> None:
        self.signal: signal.Signals | None = None
        self._interrupts = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._receive)

    def _receive(self, number: int, _frame: object) -> None:
        self.signal = signal.Signals(number)
        if self._interrupts:
            self._interrupts = False
            raise KeyboardInterrupt

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        self._interrupts = True
        try:
            if self.signal:
                raise KeyboardInterrupt
            yield
        finally:
            self._interrupts = False
