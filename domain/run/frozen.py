"""Parts of a run's state that never change in place: its team, and an agent's step.

The state is written and read again for every record. Such a part travels as a text of JSON, by which the reader knows
one that it has met before, and need not check hundreds of steps anew.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from teamrun.domain.model import Model
from teamrun.domain.team import MAX_STEPS, Node, Team

TEAMS_KEPT = 32


def _reader(kind: type[Model], kept: int) -> Callable[[object], object]:
    read = lru_cache(kept)(kind.model_validate_json)
    return lambda value: read(value) if isinstance(value, str) else value


def _as_text(part: Model) -> str:
    return part.model_dump_json(exclude_defaults=True)


_AS_TEXT = PlainSerializer(_as_text, when_used="json")
FrozenTeam = Annotated[Team, BeforeValidator(_reader(Team, TEAMS_KEPT)), _AS_TEXT]
FrozenNode = Annotated[Node, BeforeValidator(_reader(Node, 4 * MAX_STEPS)), _AS_TEXT]
