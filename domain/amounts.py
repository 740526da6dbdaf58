"""Tokens, money and time, as a person reads them."""

from collections import Counter, defaultdict
from collections.abc import Iterable


def duration(seconds: float) -> str:
    hours, rest = divmod(round(seconds), 3600)
    minutes, rest = divmod(rest, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def tally(items: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each step, how many of its items have each status, as in "5 kept, 2 running". Takes (step, status)."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for step, status in items:
        counts[step][status] += 1
    return {step: ", ".join(f"{n} {status}" for status, n in each.most_common()) for step, each in counts.items()}


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


def figures(tokens: int | None, cost: float | None, seconds: float, *, partial: bool) -> tuple[str, str, str]:
    bound = "at least " if partial else ""
    return (
        "unknown" if tokens is None else f"{bound}{tokens:,}",
        "unknown" if cost is None else bound + dollars(cost),
        duration(seconds),
    )


def budget_words(tokens: int | None, cost: float | None, seconds: float | None) -> str:
    parts = [tokens and f"{tokens:,} tokens", cost and dollars(cost), seconds and duration(seconds)]
    return ", ".join(part for part in parts if part)
