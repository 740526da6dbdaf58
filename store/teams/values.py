"""A team as plain values, and how those are changed and written as YAML."""

import io
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from teamrun.domain.team import Team, TeamStep, WorkStep, check_key
from teamrun.domain.team_origins import Data, Origins, find_origins, same
from teamrun.domain.team_parts import Check
from teamrun.store.teams.parsing import read_unquoted


def as_written(team: Team) -> Data:
    """The team as a person would write it: no defaults, and the short forms."""
    data = team.model_dump(mode="json", exclude_defaults=True)
    for node, written in zip(team.nodes, data["nodes"], strict=True):
        if isinstance(node, WorkStep) and (check := node.own_check) and check == Check(command=check.command):
            written[check_key(node)] = check.command
        elif isinstance(node, TeamStep):
            written.update(_call_as_written(node, written))
    if team.budget and team.budget.time and team.budget.time.is_integer():
        data["budget"]["time"] = _with_units(int(team.budget.time))
    for written in data["edges"]:
        short = {term["flag"]: term["equals"] for term in written.get("when", [])}
        if short and len(short) == len(written["when"]) and "match" not in written:
            written["when"] = short
    return data


def _with_units(seconds: int) -> str:
    counts = {"h": seconds // 3600, "m": seconds // 60 % 60, "s": seconds % 60}
    return "".join(f"{count}{unit}" for unit, count in counts.items() if count)


def _call_as_written(step: TeamStep, dumped: Data) -> Data:
    short: Data = {"team": as_written(step.team)} if isinstance(step.team, Team) else {}
    if isinstance(step.each, list):
        short["each"] = [item["task"] if item.keys() == {"task"} else item for item in dumped["each"]]
    if isinstance(check := step.check, Check) and check == Check(command=check.command):
        short["check"] = check.command
    return short


def origins_under(before: Data, after: Data, key: str) -> Origins:
    both_lists = isinstance(before.get(key), list) and isinstance(after[key], list)
    return find_origins(before, after, key) if both_lists else {}


def updated(written: object, before: object, after: object, key: str, origins: Origins | None = None) -> object:
    """`written`, which means `before`, changed as little as it takes to mean `after`. `origins` are a list's."""
    if same(before, after):
        return written
    if isinstance(written, dict) and isinstance(before, dict) and isinstance(after, dict):
        for name in before.keys() - after.keys():
            written.pop(name, None)
        for name, value in after.items():
            if name not in before:
                written[name] = styled(value, name)
            elif not same(before[name], value):
                written[name] = updated(
                    written.get(name), before[name], value, name, origins_under(before, after, name)
                )
        return written
    if isinstance(written, list) and isinstance(before, list) and isinstance(after, list):
        origins = origins or {}
        items = CommentedSeq(
            updated(written[origins[i]], before[origins[i]], part, key) if i in origins else styled(part, key)
            for i, part in enumerate(after)
        )
        if written and isinstance(written, CommentedSeq) and written.fa.flow_style():
            items.fa.set_flow_style()
        return items
    return styled(after, key)


def styled(value: object, key: str) -> object:
    """A connection, and a step with no agent, take one line; text of several lines is a block."""
    if isinstance(value, list):
        return [styled(item, key) for item in value]
    if isinstance(value, dict):
        mapping = CommentedMap((k, styled(v, k)) for k, v in value.items())
        if key in {"edges", "when"} or (key == "nodes" and value.keys() == {"id", "kind"}):
            mapping.fa.set_flow_style()
        return mapping
    if isinstance(value, str) and not (value and value.isprintable() and value == value.strip()):
        return LiteralScalarString(value) if _fits_a_block(value) else DoubleQuotedScalarString(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _fits_a_block(text: str) -> bool:
    """Blank lines at the edges of a block would merge with those of the file."""
    return "\n" in text and text.removesuffix("\n") == text.strip() != "" and text.replace("\n", "").isprintable()


class _Constructor(RoundTripConstructor):
    """Gives unquoted values the types that reading a team gives them."""

    yaml_constructors: dict[str, Callable[[Any, Any], object]] = RoundTripConstructor.yaml_constructors | {
        f"tag:yaml.org,2002:{kind}": lambda _, node: read_unquoted(node.value)
        for kind in ("bool", "int", "float", "timestamp")
    }


def load_yaml(text: str) -> Any:  # noqa: ANN401 - whatever the text holds
    yaml = YAML()
    yaml.Constructor = _Constructor
    yaml.preserve_quotes = True
    return yaml.load(text)


def dump_yaml(value: object) -> str:
    yaml = YAML()
    yaml.width = 1 << 30
    offset = 0 if isinstance(value, list) else 2  # a list at the top starts in the first column
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    output = io.StringIO()
    yaml.dump(value, output)
    return output.getvalue()
