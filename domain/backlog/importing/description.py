"""A record's text: its description, and below that every other field that may matter to the work."""

import re

from teamrun.domain.backlog.importing import trello
from teamrun.domain.backlog.importing.records import Field, Json, Remarks, is_set, name_of, plain
from teamrun.domain.backlog.importing.rich_text import is_rich_text, list_item, markdown

_LINE_LENGTH = 120
_PERSON = "assignee|reporter|creator|author|watchers|projectlead"
_BOOKKEEPING = re.compile(
    "|".join((
        r"_?id|uuid|nodeid|databaseid|typename|self|expand|(issue|card|list|board|project|parent)id",
        rf"({_PERSON})(id|username)|projectmilestoneid|id(list|board|card|labels|members\w*|checklists?|organization)",
        r"idattachmentcover|idmember\w*|(last)?(created|updated|closed|started|triaged|completed|edited)(at|on|by)?(utc)?",
        r"lastviewed|resolved|resolutiondate|(date)?lastactivity(date)?|statuscategory\w*|(status|state)type|statereason",
        r"(repository|labels|comments|events|timeline|avatar|icon|short|html|web)urls?|pageinfo|cursor|startat|maxresults",
        r"(up|down)?votes?|votecount|watche(r?s)|reactions?|reactiongroups|subscribed|viewer\w+|is(minimized|pinned)",
        r"total(count)?|(usernotes|mergerequests|blockingissues|comment|attachment|checklistitem\w*)count",
        r"(discussion)?locked|activelockreason|authorassociation|performedviagithubapp|includescreatededit|jsdpublic",
        r"(subissues|issuedependencies)summary|project(key|type|lead|url)|cycle(start|end)|slastatus|updateauthor",
        r"timeinstatus\w*|timestats|timetracking|workratio|(\u03c3|aggregate)\w+",
        r"hastasks|taskstatus|taskcompletionstatus|imported(from)?|movedtoid|servicedeskreplyto",
        r"badges|pos|descdata|checkitemstates|plugindata|shortlink|manualcoverattachment|cardrole|pinned",
        r"creationmethod\w*|duereminder|duecomplete|istemplate|closed|(list)?archived|sortorder|branchname",
        r"hasepiclinkfielddependency|showfield|noneditablereason",
        r"customfield(rank|issuecolou?r|epiccolou?r|development|chart\w+)",
    ))
)  # fmt: skip
_BOOKKEEPING_OBJECTS = {"_links", "references", "cover", "limits", "progress"}
"""As text, these would be somebody's own fields."""
_MACHINE_TEXT = re.compile(
    r"\d\|[0-9a-z]{5,8}:\w*|\{\}|com\.atlassian\.[\w.]+@\w+|\S+@boards\.trello\.com|https://api\.github\.com/\S+"
)
_KNOWN_BY_NAME = re.compile(
    rf"({_PERSON}|user|owner|member|label|tag|component|priority|status|state|resolution|type|issuetype|project|team)s?"
    r"|(fix)?versions|milestone|cycle|sprint|iteration|repository|list"
)
"""Objects of which the rest describes the user or the label, and not the ticket."""
_EMBEDDED_FILE = re.compile(r"data:[\w/+.;=-]{1,100};base64,[\w+/=%-]{1000,}", re.ASCII)
_WRAPPERS = {"nodes", "edges", "node"}
_OTHER_ISSUES = {"parent", "subtasks", "issuelinks"}


def _is_bookkeeping(name: str, value: Json) -> bool:
    if isinstance(value, str) and _MACHINE_TEXT.fullmatch(value):
        return True
    return (isinstance(value, dict) and name in _BOOKKEEPING_OBJECTS) or bool(_BOOKKEEPING.fullmatch(plain(name)))


def _heading(name: str) -> str:
    name = re.sub(r"^Custom field \((.*)\)$", r"\1", " ".join(name.split()))
    if " " not in name:
        name = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", name).replace("_", " ")
    return name[:1].upper() + name[1:]


def _is_short(text: str) -> bool:
    return len(text) <= _LINE_LENGTH and "\n" not in text


def _each_has(value: Json, member: str) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) and member in each for each in value)


def _jira_issue(value: dict[str, Json]) -> str:
    """A parent, a subtask or a link, in a line."""
    for way in ("inward", "outward"):
        if isinstance(other := value.get(f"{way}Issue"), dict) and isinstance(kind := value.get("type"), dict):
            return f"{name_of(kind.get(way))} {_jira_issue(other)}".strip()
    fields = value.get("fields")
    return f"{name_of(value.get('key'))} {name_of(fields.get('summary'))}" if isinstance(fields, dict) else ""


def _in_brief(name: str, value: dict[str, Json]) -> str:
    """An object that a line stands for. Empty if it is to be given whole."""
    if name in _OTHER_ISSUES:
        return _jira_issue(value)
    if name in {"attachment", "attachments"} and (address := name_of(value.get("url") or value.get("content"))):
        return " ".join(dict.fromkeys(filter(None, [name_of(value), address])))
    is_sprint = "boardId" in value  # its goal would give the agent the work of other tickets
    is_option = value.keys() == {"self", "id", "value"}
    return name_of(value) if is_sprint or is_option or _KNOWN_BY_NAME.fullmatch(name) else ""


class Describer:
    def __init__(self, remarks: Remarks) -> None:
        self._remarks = remarks

    def text(self, value: Json, name: str = "", *, as_lines: bool = False) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, dict):
            return markdown(value) if is_rich_text(value) else self._object(value, name)
        if not isinstance(value, list):
            return "" if value is None else str(value)
        parts = [self.text(each, name) for each in value]
        if as_lines:
            return "\n".join(parts)
        parts = [part.strip() for part in parts if part.strip()]
        are_words = all(_is_short(part) and "," not in part for part in parts) and _is_short(", ".join(parts))
        return ", ".join(parts) if are_words or len(parts) == 1 else "\n".join(map(list_item, parts))

    def _object(self, value: dict[str, Json], name: str) -> str:
        if brief := _in_brief(plain(name), value):
            if len(value) > 1:
                self._remarks.omit(f"details of {name}")
            return brief
        texts = self._texts([Field(*each) for each in value.items() if is_set(each[1])], within=name)
        if len(texts) == 1 and plain(next(iter(texts))) in {*_WRAPPERS, "comments", "text", "body", "name"}:
            return next(iter(texts.values()))
        said = [
            f"{texts.pop('author')}: {texts.pop(key)}" for key in ("body", "text") if {"author", key} <= texts.keys()
        ]
        rest = (_heading(key) + (":\n" if "\n" in text else ": ") + text for key, text in texts.items())
        return "\n".join([*said, *rest])

    def _texts(self, fields: list[Field], within: str = "") -> dict[str, str]:
        """The text of each field that is no bookkeeping. Columns of one name become a list."""
        grouped: dict[str, list[Json]] = {}
        for name, value in fields:
            if _is_bookkeeping(name, value):
                self._remarks.omit(f"{within}.{name}" if within else name)
            else:
                grouped.setdefault(name, []).append(value)
        texts = {name: self.text(values, within if name in _WRAPPERS else name) for name, values in grouped.items()}
        return {name: text for name, text in texts.items() if text}

    def _readable(self, field: Field) -> Field:
        """Trello's checklists and comments, and GitHub's count of comments that the file does not hold."""
        name, value = field
        if name == "checklists" and _each_has(value, "checkItems"):
            return Field(name, trello.checklists(value))
        if name == "actions" and _each_has(value, "idMemberCreator"):
            self._remarks.omit("actions other than comments")
            return Field("comments", trello.comments(value))
        if name == "comments" and isinstance(value, int):
            return Field(name, f"{value}, which the export does not hold" if value else None)
        return field

    def description(self, main: str, rest: list[Field]) -> str:
        texts = [(_heading(name), text) for name, text in self._texts(list(map(self._readable, rest))).items()]
        sections = [f"## {name}\n\n{text}" for name, text in texts if not _is_short(text)]
        facts = "\n".join(f"- {name}: {text}" for name, text in texts if _is_short(text))
        parts = [main.rstrip(), *sections, facts and f"## Other fields\n\n{facts}"] if sections or facts else [main]
        whole, embedded = _EMBEDDED_FILE.subn("embedded-file-left-out", "\n\n".join(filter(None, parts)))
        if embedded:
            self._remarks.omit("files embedded in text")
        return whole
