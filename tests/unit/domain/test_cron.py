from datetime import UTC, datetime

import pytest

from teamrun.domain.backlog.cron import next_time

SATURDAY_NOON = datetime(2030, 6, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "due"),
    [
        ("@annually", (2031, 1, 1)),
        ("0 0 * * fri-sun", (2030, 6, 2)),
        ("0 0 0 * * TUE,SAT-SUN", (2030, 6, 2)),
        ("0 0 * * 5-0", (2030, 6, 2)),
        ("0 0 * * mon-fri", (2030, 6, 3)),
    ],
)
def test_lines_that_other_crons_take(cron, due):
    assert next_time(cron, "UTC", SATURDAY_NOON) == datetime(*due, tzinfo=UTC)
