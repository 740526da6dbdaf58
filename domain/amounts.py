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


def clock(seconds: float) -> str:
    """As a stopwatch shows it."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"  # noqa: PLR2004


def compact(count: int) -> str:
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if count >= size:
            return f"{count / size:.1f}{unit}"
    return str(count)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def dollars(amount: float, *, brief: bool = False) -> str:
    """`brief` rounds to cents, unless that would make something look like nothing."""
    in_cents = amount >= 1 or (brief and not 0 < amount < 0.01)  # noqa: PLR2004 - a cent
    return f"${amount:,.2f}" if in_cents else f"${amount:.4f}"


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
