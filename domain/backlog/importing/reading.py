"""From a file to its tickets, and to an account of all that is in none of them."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from pydantic import ValidationError

from teamrun.domain.backlog.importing import csv_file, json_file
from teamrun.domain.backlog.importing.description import Describer
from teamrun.domain.backlog.importing.origins import blockers_of, held_up_by, source_of
from teamrun.domain.backlog.importing.records import DESCRIPTIONS, TITLES, Field, Json, Record, Remarks, name_of, quoted
from teamrun.domain.backlog.importing.states import column_of, switch, why_no_work
from teamrun.domain.backlog.tickets import (
    DESCRIPTION_LENGTH,
    MAX_TICKETS,
    MAX_WAITS,
    TITLE_LENGTH,
    Addition,
    Column,
    TicketDraft,
)
from teamrun.domain.backlog.waiting import cycle_in
from teamrun.domain.errors import BadInputError
from teamrun.domain.model import Model, explain_errors
from teamrun.domain.text import one_line, shorten

_IDENTITIES = ("htmlurl", "weburl", "url", "key", "id", "number", "issuekey", "identifier", "cardid", "issueid")
_SWITCHES = ("worktree", "watch")
_CUT = "\n\n(The rest was cut off on import.)"
Knows = Callable[[str, str], bool]
"""Whether the project has a `team` or an `agent` of a name."""


class LeftOut(Model):
    title: str
    reason: str
    """As in "archived" or "a pull request"."""


@dataclass
class Reading:
    additions: list[Addition] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    no_work: list[Addition] = field(default_factory=list)
    """What is closed or left out, by which to find the tickets that an earlier import made of it."""
    remarks: Remarks = field(default_factory=Remarks)


def _decoded(content: bytes) -> str:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInputError('The file is a workbook or an archive. Save its sheet as "CSV UTF-8".')
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise BadInputError('The file is not UTF-8. Save it as UTF-8, or from a spreadsheet as "CSV UTF-8".') from None


class _Reader:
    def __init__(self, otherwise: Column | None, knows: Knows) -> None:
        self.reading = Reading()
        self._otherwise, self._knows = otherwise, knows
        self._notes = self.reading.remarks.notes
        self._describer = Describer(self.reading.remarks)
        self._unknown_states: Counter[str] = Counter()
        self._by_key: dict[str, Addition] = {}
        self._keys_by_name: dict[str, str] = {}
        self._blockers: dict[str, list[str]] = {}
        self._held_up: dict[str, list[str]] = {}

    def _column(self, record: Record) -> Column:
        if isinstance(column := column_of(record), Column):
            return column
        if column:
            self._unknown_states[quoted(column)] += 1
        # An unknown state may mean closed, so it goes where nothing starts by itself.
        return self._otherwise or (Column.BACKLOG if column else Column.TODO)

    def _settings(self, record: Record) -> dict[str, Json]:
        """A table's Team may be ours, or a department."""
        names = {kind: name for kind in ("team", "agent") if isinstance(name := record.get(kind), str)}
        ours = [kind for kind, name in names.items() if not record.is_row or self._knows(kind, name)]
        given = {kind: record.take(kind) for kind in ours}
        given |= {name: switch(record.take(name)) for name in _SWITCHES if switch(record.get(name)) is not None}
        return given | ({"inputs": record.take("inputs")} if isinstance(record.get("inputs"), dict) else {})

    def _addition(self, record: Record, title: str, *, is_work: bool) -> Addition:
        describer = self._describer if is_work else Describer(Remarks())
        # An id alone will not do: two files may both count from 1.
        identity = record.get(*_IDENTITIES)
        main = describer.text(record.take(*DESCRIPTIONS), "description", as_lines=True)
        key = f"{main if identity is None else identity}\n{title}"
        source = source_of(record)
        given = self._settings(record) if is_work and (not source or source.kind == "other") else {}
        column = self._column(record) if is_work else Column.DONE
        whole_title = [Field("Title", title)] if len(title) > TITLE_LENGTH else []
        description = describer.description(main, [*whole_title, *record.rest()]) if is_work else ""
        if len(description) > DESCRIPTION_LENGTH:
            self._notes.append(f"{quoted(title)} is cut off at {DESCRIPTION_LENGTH:,} characters.")
            description = description[: DESCRIPTION_LENGTH - len(_CUT)] + _CUT
        try:
            draft = TicketDraft(
                **given, title=shorten(title, TITLE_LENGTH), description=description, column=column, source=source
            )
        except ValidationError as error:
            raise BadInputError(f"Nothing was imported. {record.place}: {explain_errors(error.errors())}.") from None
        return Addition(key, draft)

    def _leave_out(self, title: str, reason: str) -> None:
        self.reading.left_out.append(LeftOut(title=shorten(one_line(title[:2000]), TITLE_LENGTH), reason=reason))

    def _lacks_title(self, record: Record) -> None:
        """A table has remarks and totals, and a tracker may hide an issue. In JSON of one's own, it is a mistake."""
        source = source_of(record)
        if record.is_row:
            self._leave_out(f"{record.place}: {', '.join(each.value for each in record.fields)}", "without a title")
        elif source and source.kind != "other":
            self._leave_out(source.label or record.place, "without a title")
        else:
            remedy = 'Give it one, as in {"title": "…"}.'
            raise BadInputError(f"Nothing was imported. {record.place}: It has no title. {remedy}")

    def add(self, record: Record) -> None:
        title_field = [name for name in TITLES if name in record.names][: 1 if record.is_row else None]
        if not one_line(title := self._describer.text(record.take(*title_field), "title", as_lines=True)):
            self._lacks_title(record)
            return
        names = [*map(name_of, record.every((*_IDENTITIES, "iid"))), title]
        reason = why_no_work(record)
        addition = self._addition(record, title, is_work=not reason)
        draft = addition.draft
        if reason or draft.column is Column.DONE:
            self.reading.no_work.append(addition)
        if not reason and (twin := self._by_key.get(addition.key)):
            addition = addition._replace(key=f"{addition.key}\n{draft.column}\n{draft.description}")
            reason = "in the file twice" if twin.draft == draft or addition.key in self._by_key else None
        if reason:
            self._leave_out(f"{draft.source.name} {title}" if draft.source else title, reason)
            return
        self._by_key[addition.key] = addition
        self._keys_by_name |= dict.fromkeys(filter(None, names), addition.key)
        self._blockers[addition.key] = [] if draft.column is Column.DONE else blockers_of(record)
        self._held_up[addition.key] = held_up_by(record)

    def _one_by_one(self, texts: list[str]) -> list[str]:
        """A text that is no ticket's name may be a list of them."""
        parts = (part for text in texts for part in ([text] if text in self._keys_by_name else re.split("[,;]", text)))
        names = (part if part in self._keys_by_name else part.strip().removeprefix("#") for part in parts)
        return list(filter(None, names))

    def _waits(self) -> dict[str, list[str]]:
        keys, waits = self._keys_by_name, {}
        for key, texts in self._blockers.items():
            names = self._one_by_one(texts)
            waits[key] = [keys[name] for name in names if name in keys]
            if missing := ", ".join(name for name in names if name not in keys):
                title = quoted(self._by_key[key].draft.title)
                self._notes.append(f"{title} does not wait for {quoted(missing)}: this file gave no such ticket.")
        for key, texts in self._held_up.items():
            for other in filter(None, map(keys.get, self._one_by_one(texts))):
                if self._by_key[other].draft.column is not Column.DONE:
                    waits[other].append(key)
        return {key: list(dict.fromkeys(others)) for key, others in waits.items()}

    def finish(self) -> Reading:
        waits = self._waits()
        titles = {key: quoted(each.draft.title) for key, each in self._by_key.items()}
        if cycle := cycle_in(waits):
            chain = " waits for ".join(titles[key] for key in cycle[:10])
            raise BadInputError(f"Nothing was imported. {chain}, so none could start. Remove one of those links.")
        for key, others in waits.items():
            if len(others) > MAX_WAITS:
                raise BadInputError(f"Nothing was imported. {titles[key]} waits for over {MAX_WAITS} tickets.")
        if self._unknown_states:
            states = ", ".join(f"{state} ({count})" for state, count in self._unknown_states.items())
            self._notes.append(f"Tickets of an unknown state went to {self._otherwise or Column.BACKLOG}: {states}.")
        at_work = {key for key, each in self._by_key.items() if each.draft.column is not Column.DONE}
        self.reading.no_work = [each for each in self.reading.no_work if each.key not in at_work]
        self.reading.additions = [each._replace(waits_for=waits[key]) for key, each in self._by_key.items()]
        return self.reading


def read_tickets(content: bytes, otherwise: Column | None, knows: Knows = lambda _kind, _name: False) -> Reading:
    """`otherwise` takes the tickets whose state is unknown or not given."""
    text, reader = _decoded(content), _Reader(otherwise, knows)
    kind = json_file if text.lstrip()[:1] in "[{" else csv_file
    records = list(islice(kind.records(text, reader.reading.remarks), MAX_TICKETS + 1))
    if not 0 < len(records) <= MAX_TICKETS:
        count = f"over {MAX_TICKETS:,}" if records else 0
        raise BadInputError(f"The file holds {count} tickets. Give from 1 to {MAX_TICKETS:,}.")
    csv_file.name_accounts([record for record in records if record.is_row])
    for record in records:
        reader.add(record)
    return reader.finish()
