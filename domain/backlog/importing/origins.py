"""Which tracker a record is from, what it is called there, and what blocks it."""

import re
from typing import NamedTuple

from teamrun.domain.backlog.importing.records import Json, Record, name_of, plain
from teamrun.domain.backlog.sources import Source, Tracker
from teamrun.domain.text import one_line

_ADDRESSES = ("htmlurl", "weburl", "cardurl", "url", "issueurl", "shorturl")
_KEYS = ("issuekey", "identifier", "key", "clavedeincidencia", "vorgangsschlussel", "cledeticket", "id")
_NUMBERS = ("iid", "number", "idshort", "issuenumber", "issueid")
_KEY = r"(?P<key>[A-Za-z][A-Za-z0-9_]{0,30}-\d{1,15})"
_NUMBER = r"(?P<number>\d{1,15})"
_PAGES: dict[Tracker, str] = {
    "gitlab": rf"(?:.*/-|https://gitlab\.[^/]+/.*)/(?:issues|work_items)/{_NUMBER}",
    "github": rf"https?://[^/]*(?:github|ghe\.com)[^/]*/[^/]+/[^/]+/issues/{_NUMBER}",
    "jira": rf".*/browse/{_KEY}",
    "linear": rf"https://linear\.app/[^/]+/issue/{_KEY}(?:/.*)?",
    "trello": r"https://trello\.com/c/.*",
}
_TELLTALES: dict[Tracker, set[str]] = {
    "linear": {"identifier", "cyclenumber", "cyclename"},
    "jira": {"issuekey", "clavedeincidencia", "vorgangsschlussel", "cledeticket"},
    "gitlab": {"iid", "authorusername"},
    "trello": {"idlist", "cardid"},
    "github": {"authorassociation", "typename"},
}


class _Way(NamedTuple):
    """Where exports keep the links that block, in one direction."""

    fields: tuple[str, ...]
    in_jira: str
    in_linear: tuple[str, str]


_INWARD = _Way(
    ("waitsfor", "blockedby", "dependson", "dependencies", "inwardissuelinkblocks"),
    "inwardIssue",
    ("inverserelations", "issue"),
)
_OUTWARD = _Way(("blocks", "outwardissuelinkblocks"), "outwardIssue", ("relations", "relatedIssue"))


def _address(record: Record) -> str | None:
    address = name_of(record.get(*_ADDRESSES))
    if re.fullmatch(r"https?://[!-~]{1,1900}", address):
        record.take(*_ADDRESSES)
        return address.replace("https://api.github.com/repos/", "https://github.com/")
    site = re.match(r"(https?://[!-~]{1,500}?)/rest/", name_of(record.get("self")))
    key = re.fullmatch(_KEY, name_of(record.get("key")))
    return f"{site[1]}/browse/{key[0]}" if site and key else None


def _tracker(record: Record) -> Tracker:
    """From its fields alone."""
    for tracker, names in _TELLTALES.items():
        if not names.isdisjoint(record.names):
            return tracker
    if re.fullmatch(_KEY, name_of(record.get("key"))) and "summary" in record.names:
        return "jira"
    # A pull request closes the issue of that number, so a file that merely counts its tickets must not pass.
    is_from_gh = "body" in record.names or record.get("state") in ("OPEN", "CLOSED")
    return "github" if is_from_gh and not record.is_row and record.get("number") is not None else "other"


def source_of(record: Record) -> Source | None:
    url = _address(record)
    pages = ((tracker, re.fullmatch(page, url or "")) for tracker, page in _PAGES.items())
    kind, named = next(((tracker, page.groupdict()) for tracker, page in pages if page), (_tracker(record), {}))
    if kind in {"github", "gitlab", "trello"}:
        number = re.fullmatch(rf"#?{_NUMBER}(?:\.0)?", name_of(record.take(*_NUMBERS)))
        number_given = named.get("number") or (number and number["number"])
        return Source(kind=kind, url=url, number=int(number_given) if number_given else None)
    key = one_line(name_of(record.take(*_KEYS, *_NUMBERS))[:200])
    return Source(kind=kind, url=url, key=named.get("key") or key or None) if url or key else None


def _linked(record: Record, way: _Way) -> list[str]:
    def blocking(name: str, member: str) -> list[Json]:
        links = (link for link in record.every((name,)) if isinstance(link, dict))
        return [link.get(member) for link in links if plain(name_of(link.get("type"))) == "blocks"]

    others = [*record.every(way.fields), *blocking("issuelinks", way.in_jira), *blocking(*way.in_linear)]
    named = (
        next((each[name] for name in ("key", "identifier", "number") if name in each), each)
        if isinstance(each, dict)
        else each
        for each in others
    )
    return list(dict.fromkeys(filter(None, map(name_of, named))))


def blockers_of(record: Record) -> list[str]:
    """The keys, numbers or titles of what it waits for. One text may list several."""
    return _linked(record, _INWARD)


def held_up_by(record: Record) -> list[str]:
    """Likewise, of what waits for it. An export may give a link at one end only."""
    return _linked(record, _OUTWARD)
