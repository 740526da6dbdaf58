"""What can be said of an agent's console."""

from enum import StrEnum

ROWS, COLUMNS = 40, 120


class ConsoleState(StrEnum):
    CLOSED = "closed"
    QUEUED = "queued"
    STARTING = "starting"
    IDLE = "idle"
    WORKING = "working"
    BACKGROUND = "background"
    """The turn has ended, and left subagents or commands running, whose end starts another."""
    BLOCKED = "blocked"
    """A dialog is open."""
    ERROR = "error"
    """The turn ended on an error from the model's API."""

    @property
    def free(self) -> bool:
        return self in {ConsoleState.IDLE, ConsoleState.BACKGROUND, ConsoleState.ERROR}


class Ending(StrEnum):
    EXITED = "exited"
    EVICTED = "evicted"
    """Closed while idle, to make room under the cap on agents."""
    LOST = "lost"
    """The console ended with its host: a stop, a crash or a reboot."""
