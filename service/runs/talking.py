"""Telling a run something, and sending it a review. For a closed run, a review starts a follow-up."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from teamrun.activities.resources import Resources
from teamrun.domain.feedback import MAX_COMMENTS, MAX_REVIEW, Comment, Feedback, LineComment, Review
from teamrun.domain.run.events import MAX_ANSWER, Action, Control, Request
from teamrun.domain.run.state import digest
from teamrun.domain.run.visit import Exchange
from teamrun.domain.team_parts import MAX_ADDRESS
from teamrun.service.runs.controls import ControlResult, RunControls
from teamrun.service.runs.follow_ups import FollowUps
from teamrun.service.runs.queries import RunQueries
from teamrun.service.runs.start import Caller, run_id

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ANSWER)]


class Tell(Request):
    text: Text
    to: str | None = Field(default=None, max_length=MAX_ADDRESS)
    """A step, an item such as `build/ITEM`, or a step in one. Left out: every agent at work, and every later one."""


class FollowUp(Caller):
    text: Text


class ReviewRequest(Caller):
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_ANSWER)] = ""
    to: str | None = Field(default=None, max_length=MAX_ADDRESS)
    """For an open run: the step or item that the comments are for."""
    comments: list[LineComment] = Field(default=[], max_length=MAX_COMMENTS)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text or self.comments):
            raise ValueError("a review needs a comment or some text")
        if sum(len(comment.text) for comment in self.comments) > MAX_REVIEW:
            raise ValueError(f"its comments have over {MAX_REVIEW:,} characters together. Send them in two reviews")
        return self

    @property
    def demand(self) -> str:
        count = len(self.comments)
        return self.text or f"Deal with the review's {f'{count} comments' if count > 1 else 'comment'}."


class Talking:
    def __init__(self, resources: Resources, queries: RunQueries, controls: RunControls, follow_ups: FollowUps) -> None:
        self._resources = resources
        self._queries = queries
        self._controls = controls
        self._follow_ups = follow_ups

    async def tell(self, run: str, tell: Tell) -> ControlResult:
        return await self._controls.request(run, Control(id=tell.id, action=Action.TELL, text=tell.text, to=tell.to))

    async def follow_up(self, run: str, request: FollowUp) -> ControlResult:
        return await self._follow_ups.start(run, Exchange(answer=request.text), request)

    async def review(self, run: str, request: ReviewRequest) -> ControlResult:
        documents, key = self._resources.documents, digest(request.id)
        if not (review := documents.find(run, Review, key)):
            comments = [Comment(**dict(comment)) for comment in request.comments]
            review = Review(id=key, at=datetime.now(UTC), text=request.text, comments=comments)
            documents.put(run, Feedback(comments=comments), key)
            documents.put(run, review, key)
        was_told = (verdict := self._queries.known_verdict(run, request.id)) and verdict.accepted
        if was_told or not self._resources.state(run).closed:
            control = Control(id=request.id, action=Action.TELL, text=request.demand, to=request.to, attached=key)
            return await self._controls.request(run, control)
        started = await self._follow_ups.start(run, Exchange(answer=request.demand, attached=key), request)
        documents.put(run, review.model_copy(update={"follow_up": run_id(request)}), key)
        return started

    def reviews(self, run: str) -> list[Review]:
        """Those that were taken, oldest first."""
        documents = self._resources.documents
        taken = {said.attached for said in documents.exchanges(run)}
        sent = (review for review in documents.every(run, Review) if review.id in taken or review.follow_up)
        return sorted(sent, key=lambda review: review.at)
