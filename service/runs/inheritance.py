"""What a fork or a follow-up takes over of all that was said to its source."""

from teamrun.domain.feedback import Feedback, Review
from teamrun.domain.run.scopes import Checkpoint
from teamrun.domain.run.state import Demand, State
from teamrun.domain.run.visit import Exchange
from teamrun.store.history.documents import Documents

INHERITED = 1
"""The number of every demand that a run begins with: its first entry, which each of its briefs covers."""


def pass_on_said(documents: Documents, source: str, heir: str, said: list[Exchange]) -> None:
    """They come before all that is said to the heir."""
    keys = [each.attached for each in said if each.attached]
    documents.put_all(heir, documents.several(source, Feedback, keys))
    documents.put_all(heir, documents.several(source, Review, keys))
    documents.put_all(heir, {str(number): each for number, each in enumerate(said, -len(said))})


def demands_of_fork(source: State, checkpoint: Checkpoint) -> dict[str, Demand]:
    """Renumbers the checkpoint for the fork's own timeline: only what had met every demand counts as having heard."""
    latest = max((demand.number for demand in source.demands.values()), default=0)
    items = [item for split in checkpoint.splits.values() for item in split.items.values()]
    for scope in checkpoint.scopes.values():
        scope.sent_back_for = {}
        for result in scope.results.values():
            result.heard = INHERITED * (result.heard >= latest)
    for item in items:
        item.heard = INHERITED * (item.heard >= latest)
    return {to: demand.model_copy(update={"number": INHERITED}) for to, demand in source.demands.items()}
