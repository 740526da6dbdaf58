"""Whether a budget can be kept: only what a CLI reports can be counted."""

from collections.abc import Mapping

from teamrun.agents import scripted
from teamrun.agents.metering import METERS
from teamrun.domain.errors import BadInputError
from teamrun.domain.team import Team
from teamrun.domain.team_parts import Budget


def check_budget(team: Team, budget: Budget | None, env: Mapping[str, str]) -> list[str]:
    """Raises for a cost budget that would miss a step. Returns warnings."""
    steps = [step for step in team.players() if step.provider != scripted.NAME]
    meters = {f"{step.id} ({step.provider})": METERS.get(step.provider or "") for step in steps}
    unpriced = [name for name, meter in meters.items() if not (meter and meter.prices(env))]
    unmetered = [name for name, meter in meters.items() if not (meter and meter.whole)]
    if budget and budget.cost_usd and unpriced:
        unit, example = ("time", "4h") if unmetered else ("tokens", "2000000")
        raise BadInputError(
            f"A cost budget cannot be kept, as no price is known for {', '.join(unpriced)}. "
            f"Budget {unit} instead, such as `budget: {{{unit}: {example}}}`."
        )
    if budget and budget.tokens and unmetered:
        return [f"The token budget misses some or all of the use of {', '.join(unmetered)}. Budget time as well."]
    return []
