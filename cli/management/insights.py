"""Tools for what has happened lately, and what past runs add up to."""

from pydantic import Field

from teamrun.cli.client import Json
from teamrun.cli.management.call import Call
from teamrun.domain.model import Model

ROWS_SHOWN = 50


class Period(Model):
    days: float | None = Field(default=None, gt=0, le=36_500)
    """How far to look back."""


class GetStats(Period):
    team: str | None = Field(default=None, max_length=200)
    """A team's name."""


def team_get_digest(call: Call, period: Period) -> Json:
    """What has landed, failed or needs the user, and its cost, in all projects since the user last looked."""
    return call.client.get("/api/digest", days=period.days)


def team_get_stats(call: Call, wanted: GetStats) -> Json:
    """Teams, models and steps here, by runs, share passed first time, cycles, time and cost. Null is unknown."""
    found = call.client.get("/api/stats", project=call.project, team=wanted.team, days=wanted.days)
    return {"overall": found["overall"]} | {name: found[name][:ROWS_SHOWN] for name in ("teams", "models", "steps")}


TOOLS = [team_get_digest, team_get_stats]
