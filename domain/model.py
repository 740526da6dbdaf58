"""The base of every model: snake_case in Python, camelCase in files and on the wire."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from teamrun.domain.errors import BadInputError

ERRORS_SHOWN = 10
NOT_UTF_8 = "It holds bytes that are not UTF-8. Convert it, or set a UTF-8 locale."
_PLAINLY = {
    "string_unicode": NOT_UTF_8,
    "string_pattern_mismatch": "has a character or a form that is not allowed there",
}


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        use_attribute_docstrings=True,
    )


def matching(pattern: str, complaint: str) -> AfterValidator:
    """Pydantic's own check would answer with the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(complaint)
        return text

    return AfterValidator(check)


def _explain(error: Mapping[str, Any]) -> str:
    place = ".".join(str(part)[:100] for part in error["loc"] if part != "body")
    complaint: str = _PLAINLY.get(error["type"], error["msg"])
    complaint = complaint.removeprefix("Value error, ")
    complaint = re.sub(r"^(Input|String|List|Dictionary) should", "must", complaint)
    if not place and error["type"] == "value_error":  # one of our own sentences, about the whole
        return f"{complaint[:1].upper()}{complaint[1:]}"
    return f"{place or 'input'}: {complaint}"


def explain_errors(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's findings in a line, without the input, which may be large or secret."""
    return "; ".join(map(_explain, errors[:ERRORS_SHOWN]))


def read_arguments(model: type[Model], arguments: object) -> Model:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        raise BadInputError(f"Mend the arguments and call again. {explain_errors(error.errors())}") from None


class _Lean(GenerateJsonSchema):
    """Every byte of a schema is paid for in each request to the model."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def lean_schema(model: type[Model]) -> dict[str, Any]:
    return {key: value for key, value in model.model_json_schema(schema_generator=_Lean).items() if key != "title"}
