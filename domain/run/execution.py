"""What passes between a run's workflow and the rest: an execution's input, and the records that it makes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from teamrun.domain.model import Model, explain_errors
from teamrun.domain.run import events
from teamrun.domain.run.context import News
from teamrun.domain.run.state import State

WORKFLOW_VERSION = 5
"""Raise it when a history recorded so far would no longer replay. Each open run then gets a new execution."""

Signal = events.HostEvent | events.Asked | events.Metered | events.Garbled
"""The events that reach a workflow as signals."""
Inbox = list[Annotated[Signal, Field(discriminator="type")]]


class Execution(Model):
    """What a workflow execution starts from."""

    state: State
    inbox: Inbox = []
    """The signals that the execution before it had not handled."""
    unrecorded: News | None = None
    """The news that it could not get recorded."""
    after_reset: bool = False


class Record(Model):
    """A run's state, and its news since the last record."""

    state: State
    news: News = News()
    number: int = 0
    """The record's place among its execution's records, so that one which comes late is known."""


_FROM_HOST: TypeAdapter[list[events.FromHost]] = TypeAdapter(list[events.FromHost])
_METERED: TypeAdapter[events.Metered] = TypeAdapter(events.Metered)
_REQUESTS: dict[str, type[events.Asked]] = {
    "complete_step": events.Completion,
    "answer": events.Answer,
    "add_cycles": events.AddCycles,
    "budget": events.RaiseBudget,
    "control": events.Control,
}


def read_signal(name: str, payloads: Sequence[object], *, strict: bool = True) -> list[Signal]:
    """The events in a signal. Whatever a stranger sends arrives as None (see `sealing`), and holds none."""
    first, second, *_ = [*payloads, None, None]
    extra: Literal["forbid", "ignore"] = "forbid" if strict else "ignore"
    found: list[Signal] = []
    with suppress(ValidationError):
        if name == "meter":
            found.append(_METERED.validate_python(first, extra=extra))
        elif name in {"console", "complete_step"}:  # a completion brings the console's events that came before it
            found += _FROM_HOST.validate_python(first if name == "console" else second, extra=extra)
    if name in _REQUESTS and first is not None:
        try:
            found.append(_REQUESTS[name].model_validate(first, extra=extra))
        except ValidationError as error:
            found.append(events.Garbled(signal=name, problem=explain_errors(error.errors())))
    return found
