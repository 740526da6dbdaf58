"""Applying a team to the text of its file, so that a person's comments, order and spelling stay."""

import io
import json
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, CommentedMap, CommentedSeq, RoundTripConstructor, YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Check, Team
from teamrun.store.teams.parsing import ParseError, parse, read_unquoted

Data = dict[str, Any]


class _Constructor(RoundTripConstructor):
    """Gives unquoted values the types that reading a team gives them."""

    yaml_constructors = RoundTripConstructor.yaml_constructors | {
        f"tag:yaml.org,2002:{kind}": lambda _, node: read_unquoted(node.value)
        for kind in ("bool", "int", "float", "timestamp")
    }


def as_written(team: Team) -> Data:
    """The team as a person would write it: no defaults, and the short forms."""
    data = team.model_dump(mode="json", exclude_defaults=True)
    for node, written in zip(team.nodes, data["nodes"], strict=True):
        if node.check and node.check == Check(command=node.check.command):
            written["check"] = node.check.command
    for written in data["edges"]:
        short = {term["flag"]: term["equals"] for term in written.get("when", [])}
        if short and len(short) == len(written["when"]) and "match" not in written:
            written["when"] = short
    return data


def rewrite(text: str, team: Team, path: Path) -> str:
    yaml = YAML()
    yaml.Constructor = _Constructor
    yaml.preserve_quotes = True
    yaml.width = 1 << 20
    try:
        document = (yaml.load(text) if text else None) or CommentedMap()
        before = _meaning(text) if text else {}
    except (ParseError, YAMLError):
        raise BadInputError(f"{path} is not valid YAML, and saving would discard it. Mend or delete it.") from None
    after = as_written(team)
    if before == after:
        return text
    _update(document, before, after)
    if path.suffix.lower() == ".json":
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    offset = _dash_offset(text)
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    output = io.StringIO()
    yaml.dump(document, output)
    return output.getvalue().replace("\r\n", "\n").replace("\n", "\r\n" if "\r\n" in text else "\n")


def _meaning(text: str) -> Data:
    """What the text says, in the form of `as_written`, so that only a change of meaning changes the text."""
    data = {key: value for key, value in parse(text).data.items() if key != "$schema"}
    try:
        return as_written(Team.model_validate(data, by_alias=True, by_name=False))
    except ValidationError:
        return data


def _dash_offset(text: str) -> int:
    return next((line.index("-") for line in text.splitlines() if line.lstrip(" ").startswith("- ")), 2)


def _update(written: CommentedMap, before: Data, after: Data) -> None:
    for key in before.keys() - after.keys():
        written.pop(key, None)
    for key, new in after.items():
        old, current = before.get(key), written.get(key)
        if key in before and json.dumps(old) == json.dumps(new):  # as text, since 1 == True
            continue
        if isinstance(current, CommentedMap) and isinstance(old, dict) and isinstance(new, dict):
            _update(current, old, new)
        elif key in _IDENTITIES and isinstance(current, CommentedSeq) and isinstance(old, list):
            _update_parts(current, old, new, key)
        else:
            written[key] = _styled(new, key)


_IDENTITIES: dict[str, list[Callable[[Data], Hashable]]] = {
    "nodes": [lambda node: repr(node.get("id"))],
    "edges": [
        lambda edge: edge.get("id") and repr(edge["id"]),
        lambda edge: repr([edge.get(key) for key in ("from", "to", "when")]),
        lambda edge: repr([edge.get(key) for key in ("from", "to")]),
    ],
}


def _update_parts(written: CommentedSeq, before: list[Any], after: list[Data], key: str) -> None:
    """Steps are matched by id; connections by id, else by their ends."""
    origins: dict[int, int] = {}
    for identity in _IDENTITIES[key]:
        free: dict[Hashable, list[int]] = {}
        for position, part in enumerate(before):
            if isinstance(part, dict) and position not in origins.values() and identity(part):
                free.setdefault(identity(part), []).append(position)
        for position, part in enumerate(after):
            if position not in origins and (candidates := free.get(identity(part))):
                origins[position] = candidates.pop(0)
    parts, comments = list(written), dict(written.ca.items)
    del written[:]
    written.ca.items.clear()
    for position, part in enumerate(after):
        if (origin := origins.get(position)) is None:
            written.append(_styled(part, key))
            continue
        _update(parts[origin], before[origin], part)
        written.append(parts[origin])
        if origin in comments:
            written.ca.items[position] = comments[origin]


def _styled(value: object, key: str) -> object:
    """A connection, and a step with no agent, take one line; text of several lines is a block."""
    if isinstance(value, list):
        return CommentedSeq(_styled(item, key) for item in value)
    if isinstance(value, dict):
        mapping = CommentedMap((k, _styled(v, k)) for k, v in value.items())
        if key in {"edges", "when"} or (key == "nodes" and value.keys() == {"id", "kind"}):
            mapping.fa.set_flow_style()
        return mapping
    if isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable():
        return LiteralScalarString(value)
    return value
