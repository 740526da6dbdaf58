"""Storing what comes with a demand, and reading back what people have said."""

import asyncio

from teamrun.activities.checks import secrets
from teamrun.activities.resources import Resources
from teamrun.activities.trails import RECORD_SECONDS
from teamrun.domain import said_briefs
from teamrun.domain.errors import TeamrunError
from teamrun.domain.feedback import Feedback
from teamrun.domain.launch import Plan
from teamrun.domain.masking import mask
from teamrun.domain.run.visit import Exchange


def attach(resources: Resources, run: str, key: str, feedback: Feedback) -> None:
    """Before the demand that names the key."""
    words = feedback.model_dump(include=set(Feedback.model_fields))
    resources.documents.put(run, Feedback.model_validate(mask(words, secrets(resources, run))), key)


async def await_record(resources: Resources, run: str, last_said: int) -> None:
    """A text may be on its way to an agent before the history has what was said a moment earlier."""
    try:
        async with asyncio.timeout(RECORD_SECONDS):
            while last_said and not resources.documents.find(run, Exchange, last_said):
                await resources.feed.next(run)
    except TimeoutError:
        raise TeamrunError("What a person has said is not in the run's history yet. See `teamrun status`.") from None


def said_section(resources: Resources, run: str, plan: Plan, step: str, said: list[Exchange]) -> str:
    attached = resources.documents.several(run, Feedback, [each.attached for each in said if each.attached])
    return said_briefs.section(said, attached, plan, plan.step(step))
