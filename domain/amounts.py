"""Tokens, money and time, as a person reads them."""


def duration(seconds: float) -> str:
    hours, rest = divmod(round(seconds), 3600)
    minutes, rest = divmod(rest, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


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
