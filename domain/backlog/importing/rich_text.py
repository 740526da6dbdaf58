"""Markdown from the Atlassian Document Format, in which Jira Cloud gives descriptions and comments.

A kind of node that is not known here gives its text and its address.
"""

from contextlib import suppress
from datetime import UTC, datetime

from teamrun.domain.backlog.importing.records import Json, name_of
from teamrun.domain.text import fenced

_MARKS = {"code": "`", "strong": "**", "em": "*", "strike": "~~"}
_INLINE = {"paragraph", "heading", "codeBlock", "taskItem", "decisionItem", "caption"}
_TIGHT = {"bulletList", "orderedList", "taskList", "decisionList", "listItem", "table"}


def is_rich_text(value: Json) -> bool:
    return isinstance(value, dict) and value.get("type") in ("doc", "paragraph") and "content" in value


def list_item(text: str, marker: str = "- ") -> str:
    return marker + text.replace("\n", "\n" + " " * len(marker))


def _nodes(value: Json) -> list[dict[str, Json]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _attribute(node: dict[str, Json], *names: str) -> str:
    attributes = node.get("attrs")
    return (
        next(filter(None, (name_of(attributes.get(name)) for name in names)), "")
        if isinstance(attributes, dict)
        else ""
    )


def _marked(text: str, node: dict[str, Json]) -> str:
    marks = {name_of(mark.get("type")): mark for mark in _nodes(node.get("marks"))}
    for kind, sign in _MARKS.items():
        if kind in marks and (words := text.strip()):
            text = text.replace(words, f"{sign}{words}{sign}", 1)
    address = _attribute(marks.get("link", {}), "href")
    return f"[{text}]({address})" if address and address != text else text


def _day(milliseconds: str) -> str:
    with suppress(ValueError, OverflowError, OSError):
        return f"{datetime.fromtimestamp(int(milliseconds) / 1000, UTC):%F}"
    return milliseconds


def _leaf(kind: str, node: dict[str, Json]) -> str:
    match kind:
        case "hardBreak":
            return "\n"
        case "rule":
            return "---"
        case "date":
            return _day(_attribute(node, "timestamp"))
        case "mention":
            return f"@{_attribute(node, 'text', 'id').removeprefix('@')}"
        case "media" | "mediaInline":
            return f"(attachment: {' '.join(filter(None, [_attribute(node, 'alt', 'id'), _attribute(node, 'url')]))})"
    return text if isinstance(text := node.get("text"), str) else _attribute(node, "url", "text", "shortName")


def _table(rows: list[str], node: dict[str, Json]) -> list[str]:
    columns = sum(len(_nodes(row.get("content"))) for row in _nodes(node.get("content"))[:1])
    return [*rows[:1], f"|{'---|' * columns}", *rows[1:]]


def _block(kind: str, text: str, node: dict[str, Json]) -> str:
    match kind:
        case "heading":
            return f"### {text}"
        case "codeBlock":
            return fenced(text, _attribute(node, "language"))
        case "blockquote" | "panel":
            return "> " + text.replace("\n", "\n> ")
        case "taskItem":
            return list_item(f"[{'x' if _attribute(node, 'state') == 'DONE' else ' '}] {text}")
    return "\n\n".join(filter(None, [_attribute(node, "title", "url"), text]))


def markdown(node: dict[str, Json]) -> str:
    kind, parts = name_of(node.get("type")), [markdown(each) for each in _nodes(node.get("content"))]
    if kind == "tableRow":
        return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in parts) + " |"
    if not parts:
        return _marked(_leaf(kind, node), node)
    if kind == "table":
        parts = _table(parts, node)
    elif kind in {"bulletList", "decisionList", "orderedList"}:
        parts = [list_item(part, f"{n}. " if kind == "orderedList" else "- ") for n, part in enumerate(parts, 1)]
    between = "" if kind in _INLINE else "\n" if kind in _TIGHT or _is_plain(node) else "\n\n"
    return _block(kind, between.join(filter(None, parts)), node)


def _is_plain(node: dict[str, Json]) -> bool:
    """Paragraphs alone need no blank line between them: each is a line of what was typed."""
    return all(each.get("type") == "paragraph" for each in _nodes(node.get("content")))
