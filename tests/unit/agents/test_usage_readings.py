"""Reset times in the CLIs' words, and sums of replies."""

from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from teamrun.agents.limit_resets import reset_time
from teamrun.domain.team_parts import Budget
from teamrun.domain.usage import Charge, Entry, Mark, Usage, add_up

NOW = datetime(2030, 12, 30, 23, 58, 30, tzinfo=UTC)


def local(*moment):
    return datetime(*moment).astimezone()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("You've hit your 5-hour limit · resets 2:30am (UTC)", datetime(2030, 12, 31, 2, 30, tzinfo=UTC)),
        ("You've hit your limit · resets 8pm (Asia/Tbilisi)", datetime(2030, 12, 31, 16, tzinfo=UTC)),
        ("resets 11:58pm (UTC)", datetime(2030, 12, 30, 23, 58, tzinfo=UTC)),
        ("resets 12am (UTC)", datetime(2030, 12, 31, tzinfo=UTC)),
        ("weekly limit · resets Jan 3, 9am (UTC)", datetime(2031, 1, 3, 9, tzinfo=UTC)),
        ("weekly limit · resets Jan 3 at 9am (UTC)", datetime(2031, 1, 3, 9, tzinfo=UTC)),
        ("or try a\ngain at Jun 18th, 2031 8:41 AM.", local(2031, 6, 18, 8, 41)),
        ("or try again in 2 days 17 hours 14 minutes.", NOW + timedelta(days=2, hours=17, minutes=14)),
        ("or try again at Feb 30th, 2031 8:41 AM.", None),
        ("or try again at Aug 20, 2026, 7:38 AM", None),
        ("Try again later.", None),
    ],
)
def test_a_reset_is_read_from_the_words(words, expected):
    assert reset_time(words, NOW) == expected


def test_a_time_budget_takes_units():
    assert [Budget(time=time).time for time in (90, "90", "1h 30m", "2d")] == [90, 90, 5400, 172800]
    for wrong in ("soon", "", "-1h", "1" * 200 + "x"):
        with pytest.raises(ValidationError):
            Budget(time=wrong)


def test_a_reply_counts_once_for_its_step_and_a_missing_price_is_not_zero():
    def entry(agent, second, **fact):
        at = NOW + timedelta(seconds=second)
        return Entry(agent=agent, fact=Mark(at=at, **fact) if "step" in fact else Charge(key="", at=at, **fact))

    ledger = [
        entry("relay", 0, tokens=1, cost_usd=0.5, prompt="title"),
        entry("relay", 1, step="dev"),
        entry("relay", 2, tokens=8, prompt="a"),
        entry("relay", 2, tokens=10, cost_usd=1, prompt="a"),
        entry("relay", 3, step="qa"),
        entry("relay", 4, tokens=100, prompt="killed"),
    ]
    spending = add_up(ledger, {}, set())
    assert spending.by_step == {"dev": Usage(tokens=11, cost_usd=1.5), "qa": Usage(tokens=100, partial=True)}
    assert spending.total == Usage(tokens=111, cost_usd=1.5, partial=True)
    assert add_up([], {}, {"dev"}).total == Usage()
    apart = [entry("acp", 0, tokens=0, cost_usd=2), entry("acp", 1, tokens=5, partial=True)]
    assert add_up(apart, {}, set()).total == Usage(tokens=5, cost_usd=2, partial=True)
