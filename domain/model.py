"""The base of every model: snake_case in Python, camelCase in files and on the wire."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

ERRORS_SHOWN = 10


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        use_attribute_docstrings=True,
    )


def explain_errors(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's findings in a line, without the input, which may be large or secret."""
    places = ([str(part)[:100] for part in error["loc"] if part != "body"] for error in errors)
    return "; ".join(
        f"{'.'.join(place) or 'input'}: {error['msg']}"
        for place, error in zip(places, errors[:ERRORS_SHOWN], strict=False)
    )
