"""Pydantic's complaints about a document, in the words of the file that a person wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from teamrun.domain.suggestions import nearest, suggest
from teamrun.domain.team import NODE_TYPES, Team, kind_with_key
from teamrun.domain.team_parts import NodeKind
from teamrun.domain.validation.findings import Code, Location

_EXPECTED = {
    "string_type": "must be text; put it in quotes",
    "list_type": "must be a list",
    "dict_type": "must be keys with values",
    "model_type": "must be keys with values",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "float_type": "must be a number",
    "float_parsing": "must be a number",
    "string_too_short": "must not be empty",
    "string_too_long": "is longer than the limit of {max_length} characters",
    "too_short": "must not be empty",
    "too_long": "has more than the limit of {max_length} entries",
    "enum": "must be {expected}",
    "literal_error": "must be {expected}",
    "value_error": "{error}",
}
_EITHER = {"team": "a team's name, or a team with nodes and edges", "each": "a step's id, or a list of items"}
_UNION_MEMBER = re.compile(r"CalledTeam|constrained-str|[a-z-]+\[.*\]")
_SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class Fault:
    location: Location
    code: Code
    complaint: str
    meant: str | None = None
    """The key that an unknown one is nearest to."""

    def describe(self, skipping: int = 0) -> str:
        """`skipping` leaves out the first parts of the location, where the caller has named them."""
        key = ".".join(str(part)[:_SHOWN_CHARACTERS] for part in self.location[skipping:] if isinstance(part, str))
        return f"`{key}` {self.complaint}" if key else f"it {self.complaint}"


def explain(error: ValidationError, model: type[BaseModel]) -> list[Fault]:
    faults = list({fault.location: fault for fault in (_explain(e, model) for e in error.errors())}.values())
    misspelled = {(*fault.location[:-1], fault.meant) for fault in faults if fault.meant}
    return [fault for fault in faults if fault.code is not Code.MISSING_KEY or fault.location not in misspelled]


def _without_kinds(named: Location) -> tuple[Location, NodeKind | None, int]:
    """Pydantic names each step's kind. With the kind of the innermost step, and how many parts lead to that step."""
    location, kind, step = list(named), None, 0
    while location[step : step + 1] == ["nodes"] and location[step + 2 :]:
        kind, step = NodeKind(str(location.pop(step + 2))), step + 2
        if location[step : step + 2] == ["team", "nodes"] and location[step + 3 :]:
            step += 1
    return tuple(location), kind, step


def _explain(error: ErrorDetails, model: type[BaseModel]) -> Fault:
    location, kind, step = _without_kinds(error["loc"]) if model is Team else (error["loc"], None, 0)
    key, *member = location[step:] or ("",)
    if kind is NodeKind.TEAM and key in _EITHER and member[:1] and _UNION_MEMBER.fullmatch(str(member[0])):
        return Fault(location[: step + 1], Code.BAD_VALUE, f"must be {_EITHER[str(key)]}{_show(error['input'])}.")
    if error["type"] == "union_tag_invalid":
        *first, last = (f"'{each}'" for each in NodeKind)
        kinds = f"{', '.join(first)} or {last}"
        return Fault((*location, "kind"), Code.BAD_VALUE, f"must be {kinds}{_show(error['input']['kind'])}.")
    if error["type"] == "missing":
        return Fault(location, Code.MISSING_KEY, "is missing. Add it.")
    if error["type"] == "extra_forbidden":
        known = _keys_at(NODE_TYPES[kind], location[step:-1]) if kind else _keys_at(model, location[:-1])
        return _unknown_key(location, error["input"], known, None if location[step + 1 :] else kind)
    return _bad_value(location, error)


def _bad_value(location: Location, error: ErrorDetails) -> Fault:
    if _is_member_of_union(location):
        return Fault(location[:-1], Code.BAD_VALUE, "must be true, false, a number or text of up to 600 characters.")
    if error["input"] is None:
        return Fault(location, Code.BAD_VALUE, "is empty. Give it a value.")
    wording = _EXPECTED.get(error["type"])
    complaint = wording.format_map(error.get("ctx", {})) if wording else error["msg"].replace("Input should", "must")
    return Fault(location, Code.BAD_VALUE, f"{complaint}{_show(error['input'])}.")


def _unknown_key(location: Location, value: object, known: list[str], kind: NodeKind | None) -> Fault:
    """`kind` is that of the step whose own key it is."""
    key = str(location[-1])
    if kind and (fitting := kind_with_key(key)):
        complaint = f"is for {fitting} steps, and its kind is {kind}. Remove it, or set `kind: {fitting}`."
        return Fault(location, Code.MISPLACED_FIELD, complaint)
    if value is None and (" " in key or ":" in key):  # as in {role: Read, then write} or {role:QA}
        remedy = "Inside { }, quote text that holds a comma, and put a space after each colon."
        return Fault(location, Code.UNKNOWN_KEY, f"is not a known key. {remedy}")
    meant = next(iter(nearest(key, known)), None)
    return Fault(location, Code.UNKNOWN_KEY, f"is not a known key. {suggest(key, known)}", meant)


def _is_member_of_union(location: Location) -> bool:
    """Pydantic reports a bad flag value once for each type that it might have had."""
    return bool(location) and location[-1] in {"bool", "int", "float", "constrained-float", "constrained-str"}


def _show(value: object) -> str:
    short = isinstance(value, str | int | float) and 0 < len(str(value)) <= _SHOWN_CHARACTERS
    return f" (it is {value!r})" if short else ""


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    for part in location:
        for field in model.model_fields.values():
            if field.alias == part:
                model = next(_models_in(field.annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
