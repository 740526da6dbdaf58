"""One entry of a file, with its fields found by name however they are spelt."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from teamrun.domain.text import one_line, shorten

Json: TypeAlias = Any
NAME_LENGTH = 100
# Jira exports its column names in the user's language.
TITLES = (
    *("title", "summary", "cardname", "name", "subject", "taskname", "issuetitle", "issuesummary", "tasktitle"),
    *("titel", "titre", "titulo", "titolo", "zusammenfassung", "resume", "resumen", "resumo", "task", "userstory"),
    "story",
)
DESCRIPTIONS = (
    *("description", "body", "desc", "carddescription", "details", "notes"),
    *("beschreibung", "descripcion", "descricao", "descrizione"),
)


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold()))


def plain(name: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return _plain(name[:NAME_LENGTH])


def quoted(text: object) -> str:
    return f'"{shorten(one_line(str(text)[:1000]), 80)}"'


def is_set(value: Json) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value not in (None, [], {})


def name_of(value: Json) -> str:
    """What a person would call a value that may be an object, such as a user, a label or a status."""
    if isinstance(value, dict):
        names = ("displayName", "fullName", "name", "title", "login", "username", "value", "filename", "email")
        value = next((value[name] for name in names if is_set(value.get(name))), None)
    return str(value).strip() if isinstance(value, str | int | float) else ""


class Field(NamedTuple):
    name: str
    value: Json


@dataclass
class Record:
    place: str
    """Where it is, for a message: "Line 4"."""
    fields: list[Field]
    """Those that are set. Of a table, several may have one name."""
    names: frozenset[str]
    """The plain names of all its fields, set or not."""
    is_row: bool = False
    taken: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._places: dict[str, list[int]] = {}
        for index, each in enumerate(self.fields):
            self._places.setdefault(plain(each.name), []).append(index)

    def _indexes(self, names: Iterable[str]) -> list[int]:
        return [index for name in names for index in self._places.get(name, ())]

    def get(self, *names: str) -> Json:
        """The value of the first of these that is set."""
        return next((self.fields[index].value for index in self._indexes(names)), None)

    def take(self, *names: str) -> Json:
        """Like `get`, and the field has now done its job."""
        self.taken.update(self._indexes(names)[:1])
        return self.get(*names)

    def every(self, names: Iterable[str]) -> list[Json]:
        """All values under these names, with lists taken apart."""
        values = (self.fields[index].value for index in self._indexes(names))
        values = (value.get("nodes", value) if isinstance(value, dict) else value for value in values)
        return [each for value in values for each in (value if isinstance(value, list) else [value])]

    def rest(self) -> list[Field]:
        return [each for index, each in enumerate(self.fields) if index not in self.taken]


@dataclass
class Remarks:
    """What the user is told about a file."""

    omitted: dict[str, None] = field(default_factory=dict)
    """The names of fields that are in no ticket, in the order in which they were met."""
    notes: list[str] = field(default_factory=list)

    def omit(self, name: str) -> None:
        self.omitted[one_line(name[:NAME_LENGTH])] = None
