"""The log of what an ACP agent spends. The service reads it as it does a CLI's own transcript."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from teamrun.agents.acp.config import AcpConfig
from teamrun.store.files import write_atomically

OPENING_CHARACTERS = 1000
_MISSHAPEN = (LookupError, TypeError, ValueError)
"""Figures that are missing or misshapen are not worth a turn."""


class UsageLog:
    def __init__(self, config: AcpConfig) -> None:
        self.file = config.scratch / "turns.jsonl"
        self.model: str | None = None
        """The session's, as the agent last named it. The protocol names none for a single reply."""
        self._counts = config.counts
        self._tokens_since_launch = 0
        self._totals_file = config.scratch / "totals.json"
        self._totals: dict[str, float] = {}
        """The running totals of each conversation. They outlive a launch, as the CLI's own do."""
        with suppress(FileNotFoundError):
            self._totals = json.loads(self._totals_file.read_bytes())

    def turn_began(self, prompt: str) -> None:
        self._write(opening=prompt[:OPENING_CHARACTERS])

    def turn_ended(self, conversation: str, ending: dict[str, Any]) -> None:
        with suppress(*_MISSHAPEN):
            tokens = int((ending.get("usage") or ending["_meta"]["usage"])["totalTokens"])
            match self._counts:
                case "turn":
                    self._spend(tokens)
                case "launch":
                    self._spend(tokens - self._tokens_since_launch)
                    self._tokens_since_launch = tokens
                case "conversation":
                    self._spend(int(self._rise(f"tokens {conversation}", tokens)))

    def note(self, conversation: str, update: dict[str, Any]) -> None:
        """The protocol gives cost as the conversation's total. It is zero where the CLI knows no price."""
        with suppress(*_MISSHAPEN):
            if update["sessionUpdate"] == "usage_update":
                if update["cost"]["currency"] == "USD":
                    self._spend(0, self._rise(f"cost {conversation}", float(update["cost"]["amount"])))
            elif update["sessionUpdate"] == "config_option_update":
                self.note_options(update["configOptions"])
            elif self._counts == "reply":
                self._spend(int(update["_meta"]["usage"]["totalTokens"]))

    def note_options(self, options: list[dict[str, Any]]) -> None:
        models = (each.get("currentValue") for each in options if "model" in {each.get("category"), each["id"]})
        self.model = next(models, self.model)

    def _rise(self, name: str, total: float) -> float:
        if rise := total - self._totals.get(name, 0):
            self._totals[name] = total
            write_atomically(self._totals_file, json.dumps(self._totals))
        return rise

    def _spend(self, tokens: int, cost: float = 0) -> None:
        if tokens > 0 or cost > 0:
            self._write(usage={"totalTokens": tokens, "costUsd": cost or None}, model=self.model)

    def _write(self, **line: object) -> None:
        with self.file.open("a") as file:
            file.write(json.dumps({"at": datetime.now(UTC).isoformat(), **line}) + "\n")
