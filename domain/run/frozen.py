"""Parts of a run that never change in place: its team, and an agent's step.

A state is read again and again. Such a part travels as a text of JSON, by which the reader knows one that it has met
before, and need not check hundreds of steps anew.
"""

from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from teamrun.domain.model import Model
from teamrun.domain.team import MAX_STEPS, Node, Team

TEAMS_KEPT = 32
PARTS_KEPT = 4 * MAX_STEPS


def _read_once(kind: type[Model], kept: int) -> BeforeValidator:
    read = lru_cache(kept)(kind.model_validate_json)
    return BeforeValidator(lambda value: read(value) if isinstance(value, str) else value)


def _as_text(part: Model) -> str:
    return part.model_dump_json(exclude_defaults=True)


_AS_TEXT = PlainSerializer(_as_text, when_used="json")
FrozenTeam = Annotated[Team, _read_once(Team, TEAMS_KEPT), _AS_TEXT]
FrozenNode = Annotated[Node, _read_once(Node, PARTS_KEPT), _AS_TEXT]
