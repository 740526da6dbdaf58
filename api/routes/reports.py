"""Routes for what a run costs and what comes of it."""

import asyncio

from fastapi import APIRouter, Request

from teamrun.activities.pull_requests import report_of
from teamrun.agents.metering import USAGE_ROUTE, logged_charges
from teamrun.api.dependencies import RunId, TheService
from teamrun.domain.errors import BadInputError
from teamrun.domain.run.events import RaiseBudget
from teamrun.domain.run.events import Request as Identified
from teamrun.domain.run_report import RunReport
from teamrun.domain.team_parts import Budget
from teamrun.service.runs.controls import ControlResult
from teamrun.service.usage import budget_support
from teamrun.store import environments

router = APIRouter(tags=["outcomes"])
MOST_FOR_A_REPLY = 10**10


class NewBudget(Budget, Identified):
    """A run's new budget, as totals. What is left out stays as it is."""


@router.post("/api/runs/{run}/budget")
async def raise_budget(service: TheService, run: RunId, new: NewBudget) -> ControlResult:
    budget, state = Budget(**new.model_dump(exclude={"id"})), service.resources.state(run)
    warnings = []
    if not state.closing:
        warnings = budget_support.check_budget(state.team, budget, environments.load(service.resources.home, run))
    steered = await service.controls.request(run, RaiseBudget(id=new.id, budget=budget))
    return steered.model_copy(update={"message": " ".join([steered.message, *warnings])})


@router.get("/api/runs/{run}/report")
async def report(service: TheService, run: RunId) -> RunReport:
    await service.usage.catch_up(run)
    return await asyncio.to_thread(report_of, service.resources, service.resources.state(run))


@router.post(f"/mcp{USAGE_ROUTE}", include_in_schema=False)
async def log_requests(service: TheService, request: Request) -> dict[str, str]:
    run, agent = request.scope["agent"]
    try:
        charges = list(logged_charges(await request.json()))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise BadInputError("This is not a log of Claude Code's requests.") from None
    if not all(0 <= amount <= MOST_FOR_A_REPLY for each in charges for amount in (each.tokens, each.cost_usd or 0)):
        raise BadInputError("No reply costs that. Nothing was counted.")  # a negative sum would undo the run's budget
    service.usage.charge(run, agent, charges)
    return {}
