"""What the sandbox refused the commands that an activity ran. It rides on the activity's result, also a failed one."""

from collections.abc import Awaitable, Iterable
from contextvars import ContextVar
from typing import Protocol, TypeVar

from teamrun.domain.allowances import askable
from teamrun.domain.run.results import Result

Outcome = TypeVar("Outcome", bound=Result)
_REPORTED: ContextVar[list[tuple[str, str]]] = ContextVar("refusals")


class _Refusal(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def what(self) -> str: ...


def report(refusals: Iterable[_Refusal]) -> None:
    """Outside an activity there is no run to offer them to."""
    _REPORTED.get([]).extend((refusal.kind, refusal.what) for refusal in refusals)


async def with_refusals(work: Awaitable[Outcome]) -> Outcome:
    """Await it in a task of its own."""
    reported: list[tuple[str, str]] = []
    _REPORTED.set(reported)
    return (await work).model_copy(update={"refused": askable(reported)})
