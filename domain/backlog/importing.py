"""Tickets out of JSON, as people write it and as GitHub, GitLab, Jira and Trello export it."""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from teamrun.domain.backlog.tickets import MAX_TICKETS, Column, TicketDraft
from teamrun.domain.errors import BadInputError
from teamrun.domain.model import explain_errors
from teamrun.domain.text import printable, shorten

MAX_IMPORT_BYTES = 16 * 2**20
_LISTS = ("tickets", "issues", "cards", "tasks", "items", "backlog", "nodes", "data", "results", "value")
_TITLES = ("title", "summary", "name", "subject")
_DESCRIPTIONS = ("description", "body", "desc", "details", "notes")
_STATES = ("column", "status", "state")
_IDENTITIES = ("htmlurl", "weburl", "url", "key", "id", "number")
_COLUMNS = {
    **dict.fromkeys(("backlog", "icebox", "later", "triage"), Column.BACKLOG),
    **dict.fromkeys(("todo", "open", "opened", "reopened", "new", "ready", "selectedfordevelopment"), Column.TODO),
    **dict.fromkeys(("doing", "inprogress", "started"), Column.DOING),
    **dict.fromkeys(("review", "inreview"), Column.REVIEW),
    **dict.fromkeys(("done", "closed", "complete", "completed", "resolved", "merged"), Column.DONE),
}
_SPACE = re.compile(r"\s*")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if members.setdefault(name, value) is not value and members[name] != value:
            raise BadInputError(f'"{shorten(printable(name), 80)}" is given twice in one object. Keep one of them.')
    return members


def _values(content: bytes) -> list[Any]:
    """There may be several: JSON Lines, or the pages that `gh api --paginate` prints."""
    decoder, values, end = json.JSONDecoder(object_pairs_hook=_members, strict=False), [], 0
    try:
        text = content.decode(json.detect_encoding(content))
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, start)
            values.append(value)
    except UnicodeDecodeError:
        raise BadInputError("The file is not UTF-8. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        found = printable(error.doc[error.pos :][:30]).partition("\n")[0]
        raise BadInputError(
            f"The file is not JSON at line {error.lineno}, column {error.colno}, `{found}`: {error.msg.lower()}. "
            "JSON has no comments, no trailing commas and no text round it."
        ) from None
    except ValueError:
        raise BadInputError("The file holds a number that is too long. Put it in quotes.") from None
    return values


def _fields(value: dict[str, Any]) -> dict[str, Any]:
    """The fields that are set, by their plain names. Jira keeps most of them one level down."""
    inner = value.get("fields")
    both = value | inner if isinstance(inner, dict) else value
    return {_plain(name): each for name, each in both.items() if each is not None and each != ""}


def _first(fields: dict[str, Any], names: Iterable[str]) -> Any:  # noqa: ANN401 - JSON
    return next((fields[name] for name in names if name in fields), None)


def _entries(value: Any) -> list[Any]:  # noqa: ANN401 - JSON
    if isinstance(value, list):
        return [entry for each in value for entry in (each if isinstance(each, list) else [each])]
    if not isinstance(value, dict):
        raise BadInputError('The file holds no tickets. Give a list such as [{"title": "…", "description": "…"}].')
    fields = _fields(value)
    if fields and fields.keys() <= _COLUMNS.keys() and all(isinstance(each, list) for each in fields.values()):
        return [{"column": column, **_object(entry)} for column, entries in fields.items() for entry in entries]
    if "cards" in fields and isinstance(lists := fields.get("lists"), list):  # a Trello board
        names = {str(each.get("id")): each.get("name") for each in map(_object, lists)}
        cards = map(_object, _entries(fields["cards"]))
        return [{"column": names.get(str(card.get("idList"))), **card} for card in cards if not card.get("closed")]
    held = _first(fields, _LISTS)
    is_ticket = "title" in fields and "tickets" not in fields  # whose `tasks` or `items` are a part of it
    return _entries(held) if isinstance(held, list | dict) and not is_ticket else [value]


def _object(entry: Any) -> dict[str, Any]:  # noqa: ANN401 - JSON
    return entry if isinstance(entry, dict) else {"title": entry}


def _text(value: Any) -> Any:  # noqa: ANN401 - JSON
    """Text from lines, or from Jira's tree of rich text."""
    if isinstance(value, list):
        return "\n".join(str(_text(each)) for each in value)
    if isinstance(value, dict) and "type" in value:
        parts = [str(_text(each)) for each in content] if isinstance(content := value.get("content"), list) else []
        inline = value["type"] in ("paragraph", "heading")
        return "\n" if value["type"] == "hardBreak" else value.get("text") or ("" if inline else "\n").join(parts)
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _column(fields: dict[str, Any], otherwise: Column | None) -> Column:
    state = _first(fields, _STATES)
    state = state.get("name") if isinstance(state, dict) else state
    if state is None:
        return Column.DONE if _first(fields, ("done", "completed", "closed")) is True else otherwise or Column.TODO
    if column := _COLUMNS.get(_plain(str(state)), otherwise):
        return column
    raise BadInputError(
        f'"{shorten(printable(str(state)), 80)}" is none of the columns {", ".join(Column)}. '
        "Change it, or say with --column where such tickets go."
    )


def _draft(fields: dict[str, Any], otherwise: Column | None) -> TicketDraft:
    if (title := _first(fields, _TITLES)) is None:
        raise BadInputError('It has no title. Give it one, as in {"title": "…"}.')
    given = {name: fields[name] for name in ("team", "agent") if isinstance(fields.get(name), str)}
    given |= {"title": _text(title), "description": _text(_first(fields, _DESCRIPTIONS) or "")}
    try:
        return TicketDraft(**given, column=_column(fields, otherwise), worktree=fields.get("worktree", False))
    except ValidationError as error:
        raise BadInputError(f"{explain_errors(error.errors())}.") from None


def read_tickets(content: bytes, otherwise: Column | None) -> list[tuple[str, TicketDraft]]:
    """The tickets, each with its key for later imports. `otherwise` takes those whose state is unknown or not given."""
    try:
        return _tickets([entry for value in _values(content) for entry in _entries(value)], otherwise)
    except RecursionError:
        raise BadInputError("The file is nested too deeply. Give a list of tickets.") from None


def _tickets(entries: list[Any], otherwise: Column | None) -> list[tuple[str, TicketDraft]]:
    if not 0 < len(entries) <= MAX_TICKETS:
        raise BadInputError(f"The file holds {len(entries):,} tickets. Give from 1 to {MAX_TICKETS:,}.")
    tickets = []
    for number, entry in enumerate(entries, 1):
        fields = _fields(_object(entry))
        try:
            draft = _draft(fields, otherwise)
        except BadInputError as error:
            raise BadInputError(f"Nothing was imported. Ticket {number} of the file: {error}") from None
        # An id alone will not do: two files may both count from 1.
        identity = _first(fields, _IDENTITIES)
        tickets.append((f"{draft.description if identity is None else identity}\n{draft.title}", draft))
    return tickets
