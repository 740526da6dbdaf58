"""A team's inputs: settling their values, and how text and commands get them."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from teamrun.domain.errors import BadInputError
from teamrun.domain.suggestions import suggest
from teamrun.domain.team import Team
from teamrun.domain.team_parts import MAX_INPUTS, Label, Line
from teamrun.domain.templating import INPUT_PREFIX
from teamrun.domain.text import one_line, shorten

INPUT_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,49}")
VARIABLE_PREFIX = "TEAMRUN_INPUT_"
MAX_CHARACTERS = 30_000
"""Of all values together, since a run's state and each command's environment hold them."""
DESCRIPTION_SHOWN = 200

GivenInputs = Annotated[dict[Label, Line], Field(max_length=MAX_INPUTS)]


def resolve(team: Team, given: Mapping[str, str], remedy: str = "--input {name}=VALUE") -> dict[str, str]:
    """The value of each input. `remedy` says how a missing one is given."""
    for name in given:
        if name not in team.inputs:
            raise BadInputError(f"{team.name} has no input {name!r}. {suggest(name, team.inputs)}")
    values = {name: each.default for name, each in team.inputs.items() if each.default is not None} | dict(given)
    if missing := [name for name in team.inputs if name not in values]:
        needed = ", ".join(_described(name, team.inputs[name].description) for name in missing)
        how = " ".join(remedy.format(name=name) for name in missing)
        raise BadInputError(f"{team.name} needs the input{'s' * (len(missing) > 1)} {needed}. Give {how}.")
    if sum(map(len, values.values())) > MAX_CHARACTERS:
        raise BadInputError(f"The inputs hold over {MAX_CHARACTERS:,} characters. Put long text in the task or a file.")
    return {name: values[name] for name in team.inputs}


def _described(name: str, description: str) -> str:
    return f"{name} ({shorten(one_line(description), DESCRIPTION_SHOWN)})" if description.strip() else name


def variable(name: str) -> str:
    return VARIABLE_PREFIX + name.upper().replace("-", "_")


def variables(values: Mapping[str, str]) -> dict[str, str]:
    return {variable(name): value for name, value in values.items()}


def placeholders(values: Mapping[str, str]) -> dict[str, str]:
    return {INPUT_PREFIX + name: value for name, value in values.items()}
