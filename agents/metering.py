"""Reading what agents have spent. The usage of a CLI without a meter is unknown.

Claude Code and Codex write each reply's tokens into a transcript. Claude Code's leaves out compactions, titles
and prices, so it is also made to send its own log of requests to the service.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from teamrun.agents.cli_settings import claude_folder, read_json
from teamrun.agents.provider import TOKEN_VARIABLE, LaunchRequest
from teamrun.domain.text import one_line, shorten
from teamrun.domain.usage import Charge, Mark

USAGE_ROUTE = "/usage"
"""Below the team tools' URL, under the same token."""
EXPORT_MILLISECONDS = 5000
"""Each export takes CPU from whatever hand-off it meets."""
MODEL_NAME_SHOWN = 200
_TELEMETRY = "CLAUDE_CODE_ENABLE_TELEMETRY"
_BRIEF = re.compile(r"From teamrun[^\n]*\n\nYou are [^\n]* \(step (\S+), cycle \d+ of \d+\)\.")

MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading a line may raise: its format is the CLI's to change."""

Line = Mapping[str, Any]
Fact = Charge | Mark | str
"""A text is the id of a subagent that was started."""


@dataclass(frozen=True)
class Meter:
    line_filter: re.Pattern[bytes]
    """A pattern for the lines that are worth parsing."""
    read: Callable[[Line], Fact | None]
    beside: Callable[[Path, list[str]], Iterable[Path]]
    """The transcripts of a conversation's subagents, given the ids of those that are not found yet."""
    prices: Callable[[Mapping[str, str]], bool]
    """Whether the CLI reports cost under this environment."""
    whole: bool = True
    """Whether the CLI counts every reply. If not, its figures are only lower bounds."""

    def facts(self, line: bytes) -> Fact | None:
        with suppress(*MISSHAPEN):
            return self.read(json.loads(line)) if self.line_filter.search(line) else None
        return None


def _mark(at: str, content: str | list[Line]) -> Mark | None:
    texts = [content] if isinstance(content, str) else [block.get("text", "") for block in content]
    found = next(filter(None, map(_BRIEF.search, texts)), None)
    return Mark(at=datetime.fromisoformat(at), step=found[1]) if found else None


def _model(reply: Line) -> str | None:
    return shorten(one_line(str(reply.get("model") or "")), MODEL_NAME_SHOWN) or None


def _claude_charge(key: str, at: str, prompt: list[int], output: int, cost: float | None = None) -> Charge:
    tokens = sum(prompt) + output
    return Charge(key=key, at=datetime.fromisoformat(at), tokens=tokens, cost_usd=cost, prompt=str(prompt))


def _read_claude(line: Line) -> Fact | None:
    if line["type"] == "user" and not (line.get("isSidechain") or line.get("isCompactSummary")):
        return _mark(line["timestamp"], line["message"]["content"])
    if line["type"] != "assistant" or line["message"]["model"] == "<synthetic>":
        return None
    usage = line["message"]["usage"]
    prompt = [usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_")]
    charge = _claude_charge(line["message"]["id"], line["timestamp"], prompt, usage["output_tokens"])
    charge.model = _model(line["message"])
    return charge


def logged_charges(export: Line) -> Iterator[Charge]:
    """The charges in a batch of Claude Code's events, in OpenTelemetry's JSON."""
    scopes = (scope for resource in export["resourceLogs"] for scope in resource["scopeLogs"])
    for record in (record for scope in scopes for record in scope["logRecords"]):
        event: Line = {each["key"]: next(iter(each["value"].values()), None) for each in record.get("attributes", ())}
        if event.get("event.name") == "api_request":
            at = event["event.timestamp"]
            prompt = [int(event[f"{kind}_tokens"]) for kind in ("input", "cache_read", "cache_creation")]
            key = f"{at}/{event['event.sequence']}"
            yield _claude_charge(key, at, prompt, int(event["output_tokens"]), float(event["cost_usd"]))


def _telemetry_is_unused(env: Mapping[str, str]) -> bool:
    """Whether teamrun may take Claude Code's telemetry. A user who collects it keeps it."""
    added = read_json(claude_folder(env) / "settings.json").get("env")
    return not (_TELEMETRY in env or (isinstance(added, dict) and _TELEMETRY in added))


def claude_variables(request: LaunchRequest) -> dict[str, str]:
    logs = {
        "ENDPOINT": request.mcp_url + USAGE_ROUTE,
        "PROTOCOL": "http/json",
        "COMPRESSION": "none",
        "HEADERS": f"Authorization=Bearer {request.env.get(TOKEN_VARIABLE, '')}",
    }
    variables = {
        _TELEMETRY: "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_LOGS_EXPORT_INTERVAL": str(EXPORT_MILLISECONDS),
        **dict.fromkeys(("OTEL_METRICS_EXPORTER", "OTEL_TRACES_EXPORTER"), "none"),
        **{f"OTEL_EXPORTER_OTLP_LOGS_{name}": value for name, value in logs.items()},
    }
    return variables if _telemetry_is_unused(request.env) else {}


def _read_codex(line: Line) -> Fact | None:
    payload = line["payload"]
    if line["type"] == "token_usage_record":
        tokens = payload["usage"]["input_tokens"] + payload["usage"]["output_tokens"]
        return Charge(key=payload["response_id"], at=line["timestamp"], tokens=tokens, model=_model(payload))
    if line["type"] == "response_item" and payload.get("role") == "user":
        return _mark(line["timestamp"], payload["content"])
    return str(UUID(payload["item"]["agent_thread_id"])) if payload.get("type") == "item_completed" else None


def _codex_subagents(transcript: Path, ids: list[str]) -> Iterator[Path]:
    """The subagents' transcripts. Each lies in the folder of the day on which it began."""
    for thread in ids:
        yield from transcript.parent.parent.parent.parent.glob(f"*/*/*/rollout-*-{thread}.jsonl")


def _bridge_meter(*, whole: bool) -> Meter:
    """A meter for the ACP bridge's usage log. Whether a CLI knows a price shows only once it has spent."""

    def read(line: Line) -> Charge | Mark | None:
        if "opening" in line:
            return _mark(line["at"], line["opening"])
        at, usage = line["at"], line["usage"]
        tokens, cost = usage["totalTokens"], usage.get("costUsd")
        return Charge(key=at, at=at, tokens=tokens, cost_usd=cost, partial=not whole, model=_model(line))

    return Meter(line_filter=re.compile(rb""), read=read, beside=lambda *_: [], prices=lambda _: False, whole=whole)


METERS = {
    **dict.fromkeys(("copilot", "gemini", "grok", "qwen"), _bridge_meter(whole=True)),
    # OpenCode counts the tokens of a turn's last reply only. Vibe counts no reply that is only a call.
    **dict.fromkeys(("opencode", "vibe"), _bridge_meter(whole=False)),
    "claude": Meter(
        line_filter=re.compile(rb'"usage"|From teamrun'),
        read=_read_claude,
        beside=lambda transcript, _: transcript.with_suffix("").glob("subagents/**/agent-*.jsonl"),
        prices=_telemetry_is_unused,
    ),
    "codex": Meter(
        line_filter=re.compile(rb'"token_usage_record"|"SubAgentActivity"|From teamrun'),
        read=_read_codex,
        beside=_codex_subagents,
        prices=lambda _: False,
    ),
}
