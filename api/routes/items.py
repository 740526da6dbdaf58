"""Routes about a run's lists of items. One item is steered through the run's controls."""

from fastapi import APIRouter
from pydantic import Field

from teamrun.api.dependencies import RunId, TheService
from teamrun.domain.run.events import Request as Identified
from teamrun.domain.team import Item
from teamrun.domain.team_parts import MAX_ADDRESS, MAX_LISTED
from teamrun.service.runs.controls import ControlResult
from teamrun.service.runs.items import ItemRecord, item_records

router = APIRouter(prefix="/api/runs/{run}", tags=["items"])


class ItemsRequest(Identified):
    step: str = Field(min_length=1, max_length=MAX_ADDRESS)
    """The team step whose list it is."""
    items: list[Item] = Field(max_length=MAX_LISTED)


class NewItems(ItemsRequest):
    items: list[Item] = Field(min_length=1, max_length=MAX_LISTED)


@router.get("/items")
def items(service: TheService, run: RunId) -> list[ItemRecord]:
    """Those of each team step's last entry."""
    return item_records(service.resources, service.queries.detail(run))


@router.post("/add-items")
async def add_items(service: TheService, run: RunId, new: NewItems) -> ControlResult:
    return await service.controls.add_items(run, new.step, new.items, new.id or "")


@router.post("/set-items")
async def set_items(service: TheService, run: RunId, new: ItemsRequest) -> ControlResult:
    """Replaces a list that waits to be reviewed."""
    return await service.controls.add_items(run, new.step, new.items, new.id or "", replace=True)
