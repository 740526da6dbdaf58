"""What the sandbox refused the commands that an activity ran. It rides on the activity's result, also a failed one."""

import re
from collections.abc import Awaitable, Collection, Iterable
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from teamrun.domain.allowances import askable
from teamrun.domain.run.results import Result
from teamrun.domain.sandbox import Refusal
from teamrun.host.log_files import last_words

OUTPUT_SEARCHED = 20_000
Outcome = TypeVar("Outcome", bound=Result)
_REPORTED: ContextVar[list[tuple[str, str]]] = ContextVar("refusals")


def report(refusals: Iterable[Refusal]) -> None:
    """Outside an activity there is no run to offer them to."""
    _REPORTED.get([]).extend((refusal.kind, refusal.what) for refusal in refusals)


def missed_variables(withheld: Collection[str], log: Path) -> list[Refusal]:
    """Nothing sees a program look for a variable, so these are the withheld ones that its last output names."""
    words = set(re.findall(r"\w+", last_words(log, OUTPUT_SEARCHED))) if withheld else set()
    return [Refusal(kind="variable", what=name) for name in sorted(words.intersection(withheld))]


async def with_refusals(work: Awaitable[Outcome]) -> Outcome:
    """Await it in a task of its own."""
    reported: list[tuple[str, str]] = []
    _REPORTED.set(reported)
    return (await work).model_copy(update={"refused": askable(reported)})
