"""A saved agent: the fields of an agent step, in a YAML file. A step that is filled from it takes a copy."""

from typing import Any

from pydantic import ValidationError

from teamrun.domain.errors import BadInputError
from teamrun.domain.model import explain_errors
from teamrun.domain.team import AgentStep
from teamrun.domain.text import shorten
from teamrun.store.saved_items import DESCRIPTION_SHOWN, SavedItem
from teamrun.store.teams.editing import edit_yaml
from teamrun.store.teams.library import slug_of
from teamrun.store.teams.parsing import ParseError, parse
from teamrun.store.teams.values import dump_yaml, styled


class SavedAgent(SavedItem):
    step: AgentStep | None
    """The saved step, or None where the file has a problem."""


def _step(name: str, text: str) -> AgentStep:
    try:
        return AgentStep.model_validate(
            parse(text).data | {"id": slug_of(name) or "agent"}, by_alias=True, by_name=False
        )
    except ParseError as error:
        raise BadInputError(f"Line {error.finding.line}: {error}") from None
    except ValidationError as error:
        raise BadInputError(explain_errors(error.errors())) from None


def _fields(step: AgentStep) -> dict[str, Any]:
    return step.model_dump(mode="json", exclude_defaults=True, exclude={"id"})


def read_agent(item: SavedItem) -> SavedAgent:
    try:
        step = _step(item.id, item.text)
    except BadInputError as error:
        return SavedAgent(**dict(item) | {"description": "", "problem": item.problem or str(error)}, step=None)
    description = shorten(" ".join(step.instructions.split()), DESCRIPTION_SHOWN)
    return SavedAgent(**dict(item) | {"description": description}, step=step)


def write_agent(step: AgentStep, text: str) -> str:
    """The text of a file, changed to hold the step. Its comments stay."""
    if not text.strip():
        return dump_yaml(styled(_fields(step), ""))
    before = _fields(_step(step.id, text))
    return edit_yaml(text, parse(text), before, _fields(step))
