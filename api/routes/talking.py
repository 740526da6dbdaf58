"""Routes that ask more of a run: while it is open, or in a follow-up."""

from fastapi import APIRouter

from teamrun.api.dependencies import RunId, TheService
from teamrun.domain.feedback import Review
from teamrun.service.runs.controls import ControlResult
from teamrun.service.runs.talking import FollowUp, ReviewRequest, Tell

router = APIRouter(prefix="/api/runs/{run}", tags=["talking"])


@router.post("/tell")
async def tell(service: TheService, run: RunId, told: Tell) -> ControlResult:
    """Reaches the agents at work and every later step. At the run's end, it sends the work back."""
    return await service.talking.tell(run, told)


@router.post("/follow-up")
async def follow_up(service: TheService, run: RunId, request: FollowUp) -> ControlResult:
    """Starts a run on a closed run's work and conversations, and returns the new run."""
    return await service.talking.follow_up(run, request)


@router.post("/review")
async def send_review(service: TheService, run: RunId, review: ReviewRequest) -> ControlResult:
    """Sends line comments to the developer together. For a closed run it starts a follow-up, and returns that."""
    return await service.talking.review(run, review)


@router.get("/reviews")
def sent_reviews(service: TheService, run: RunId) -> list[Review]:
    """Oldest first."""
    return service.talking.reviews(run)
