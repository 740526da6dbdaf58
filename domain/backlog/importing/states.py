"""Whether a record is work, and in which column it goes."""

import re
from functools import lru_cache

from teamrun.domain.backlog.importing.records import DESCRIPTIONS, TITLES, Json, Record, name_of, plain, quoted
from teamrun.domain.backlog.tickets import Column

STATES = ("column", "status", "state", "list", "listname", "stage", "estado", "etat", "statut", "stato", "zustand")
_NAMES_A_STATE = re.compile(r"(?!sla)\w+(status|state)|section(column)?|bucket(name)?|lane")
_CATEGORIES = ("statuscategory", "statustype", "statetype")
_RESOLUTIONS = ("resolution", "statereason", "resolucion", "resolucao", "losung")
_WORDS = {
    Column.BACKLOG: "backlog icebox later triage someday ideas onhold blocked paused",
    Column.TODO: (
        "todo open opened reopened new ready selectedfordevelopment unstarted notstarted upnext readyfordevelopment "
        "offen zuerledigen afaire porhacer tareasporhacer afazer tarefaspendentes"
    ),
    Column.DOING: "doing inprogress started indeterminate indevelopment wip inarbeit encours encurso emandamento",
    Column.REVIEW: "review inreview codereview",
    Column.DONE: (
        "done closed complete completed resolved merged fixed finished shipped released "
        "erledigt fertig geschlossen termine terminee ferme hecho listo finalizada finalizado cerrado concluido feito"
    ),
}
_COLUMNS = {word: column for column, words in _WORDS.items() for word in words.split()}
_REFUSALS = (
    "wontdo wontfix willnotdo willnotfix notplanned canceled cancelled rejected declined duplicate duplicated invalid "
    "obsolete abandoned discarded dropped removed deleted archive archived withdrawn outofscope notabug "
    "cannotreproduce worksasdesigned abgelehnt abgebrochen annule rejete cancelado cancelada rechazado"
)
_REJECTED = frozenset(_REFUSALS.split())
_ARCHIVED = ("archived", "archivedat", "archiveddate", "isarchived", "listarchived", "trashed")
_CANCELLED = ("canceled", "canceledat", "cancelled", "cancelledat")
_TICKED = ("done", "completed", "complete", "closed", "isdone", "duecomplete")
_CLOSING_DATES = ("closedat", "closedatutc", "completedat", "resolved", "resolutiondate")
_NO_TITLES = {"", "total", "totals", "grandtotal", "sum"}
_YES = {"true", "yes", "y", "1", "x", "done", "checked", "wahr", "ja", "vrai", "oui", "verdadero", "si", "sim"}
_NO = {"false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso", "nao"}
_DATE = re.compile(r"\d[-/.]\w{1,9}[-/.]\d|(19|20)\d\d|^\d{5}(\.\d+)?$|[✓✔✅☑]")
"""Or the number of its day, as a spreadsheet may save it, or a tick."""


@lru_cache(maxsize=16)
def state_names(names: frozenset[str]) -> tuple[str, ...]:
    """Where a record with these fields has its state: under a usual name, or else one like "Current State"."""
    usual = tuple(name for name in STATES if name in names)
    return usual or tuple(sorted(filter(_NAMES_A_STATE.fullmatch, names)))


def is_state(name: str) -> bool:
    return plain(name) in _COLUMNS or plain(name) in _REJECTED


def is_yes(value: Json) -> bool:
    """A tick, or the date on which something happened."""
    return plain(text := name_of(value)) in _YES or bool(_DATE.search(text[:100]))


def switch(value: Json) -> bool | None:
    """None for what is neither yes nor no."""
    word = plain(name_of(value))
    return word in _YES if word in _YES | _NO else None


def _beginnings(state: str) -> list[str]:
    """So that "Done (March)" is understood."""
    words = re.findall(r"[^\W_]+", state[:200].replace("'", "").replace("’", ""))  # noqa: RUF001 - as Word types it
    return [plain("".join(words[:count])) for count in range(len(words), 0, -1)]


def _is_rejection(state: str) -> bool:
    """Also "Closed - won't fix" and "Idea rejected"."""
    parts = [*re.split(r"[-:/(,]", state[:200]), *state[:200].split()[-1:]]
    return any(not _REJECTED.isdisjoint(_beginnings(part)) for part in (state, *parts))


def _states(record: Record) -> list[str]:
    """Its states by name, then the categories that the tracker has put them in."""
    given = record.every(state_names(record.names))
    inner = [each.get("statusCategory") or each.get("type") for each in given if isinstance(each, dict)]
    categories = [each.get("key", each) if isinstance(each, dict) else each for each in inner]
    return list(filter(None, map(name_of, [*given, *categories, *record.every(_CATEGORIES)])))


def _is_pull_request(record: Record) -> bool:
    kinds = {plain(name_of(each)) for each in record.every(("type", "typename"))}
    address = name_of(record.get("htmlurl", "weburl", "url"))
    return bool(
        record.get("headrefname", "sourcebranch")
        or isinstance(record.get("pullrequest"), dict)
        or is_yes(record.get("ispullrequest", "ispr"))
        or kinds & {"pullrequest", "mergerequest"}
        or re.search(r"/(pull|pulls|merge_requests)/\d+/?$", address)
    )


def why_no_work(record: Record) -> str | None:
    """Why it is left out, if it is."""
    if _is_pull_request(record):
        return "a pull request"
    if record.is_row and plain(name_of(record.get(*TITLES))) in _NO_TITLES and not record.get(*STATES, *DESCRIPTIONS):
        return "a total or a rule"
    is_card = "idlist" in record.names
    if any(map(is_yes, record.every((*_ARCHIVED, "closed") if is_card else _ARCHIVED))):
        return "in an archived list" if is_yes(record.get("listarchived")) else "archived"
    if is_yes(record.get("istemplate")):
        return "a template"
    return _rejection(record)


def _rejection(record: Record) -> str | None:
    for state in [*_states(record), *map(name_of, record.every(_RESOLUTIONS))]:
        if _is_rejection(state):
            return f"marked {quoted(state.replace('_', ' ').capitalize() if '_' in state else state)}"
    for label in re.split(r"[,;]", ",".join(map(name_of, record.every(("labels",))))):
        if plain(label) in {"wontfix", "duplicate"}:
            return f"labelled {quoted(label)}"
    return "cancelled" if any(map(is_yes, record.every(_CANCELLED))) else None


def _column_named(state: str) -> Column | None:
    """Only a state that begins as done is taken by its beginning: "Ready for release" is no work to do."""
    is_done = any(_COLUMNS.get(each) is Column.DONE for each in _beginnings(state))
    return Column.DONE if is_done else _COLUMNS.get(plain(state))


def column_of(record: Record) -> Column | str | None:
    """Its column, or else the state that is like none of them, if it has one. Any sign that it is closed prevails."""
    states = _states(record)
    columns = list(filter(None, map(_column_named, states)))
    if plain(name_of(record.get(*(names := state_names(record.names))))) in _COLUMNS:
        record.take(*names)  # any other state says more than its column does, so the description keeps it
    if Column.DONE in columns or any(map(is_yes, record.every(_TICKED))):
        return Column.DONE
    if columns:
        return columns[0]
    # Dates come last, as an issue that was reopened may keep them.
    is_resolved = any(_column_named(name_of(each)) is Column.DONE for each in record.every(_RESOLUTIONS))
    return Column.DONE if is_resolved or any(map(is_yes, record.every(_CLOSING_DATES))) else next(iter(states), None)
