"""What can still be done with a run whose owner cannot be asked."""

from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.run.events import Action, AddCycles, Answer, Control
from teamrun.domain.run.state import too_late
from teamrun.service.fleet.fleet import Fleet
from teamrun.service.fleet.peer import Peer
from teamrun.service.runs.controls import ControlResult
from teamrun.service.temporal.sealing import Sealer
from teamrun.store.history.runs import RunDetail

_NEED_THE_OWNER = {Action.REWIND, Action.APPLY_EDIT}


def _answers_queries(peer: Peer) -> bool:
    """Whether the peer's worker may answer a query. A peer that shares the key and takes no calls is off."""
    return bool(peer.announcement and not peer.announcement.sealed and not peer.transport)


async def last_known(fleet: Fleet, peer: Peer, run: RunDetail) -> RunDetail:
    row = peer.rows.get(run.id)
    viewed = await fleet.namespace.view(row) if fleet.namespace and row and _answers_queries(peer) else None
    return peer.labelled(viewed or peer.runs().get(run.id, run))


async def steer(fleet: Fleet, peer: Peer, run: RunDetail, event: Answer | AddCycles | Control) -> ControlResult:
    """Sends a control by signal, which Temporal keeps for the owner's worker, or else through the outbox."""
    if isinstance(event, Answer) and len(run.questions) == 1:  # never for a later one, which the person has not seen
        event.question = event.question or run.questions[0].id
    if not (fleet.namespace and peer.announcement):
        if isinstance(event, Answer) and event.question in {question.id for question in run.questions}:
            fleet.outbox.keep(peer, run.id, event)
            message = f"The link to {peer.name} is down. The answer is kept here, and is sent when the link is back."
            return ControlResult(**dict(peer.labelled(run)), message=message, deferred=True)
        raise UnavailableError(f"{peer.unreachable} The run goes on there. Send this again once the link is back.")
    if (peer.announcement.sealed and not peer.temporal) or (
        isinstance(event, Control) and event.action in _NEED_THE_OWNER
    ):
        raise UnavailableError(f"Only {peer.name} itself can do that. {peer.unreachable}")
    if run.status.closed:
        raise TeamrunError(too_late(run.id, run.status))
    await fleet.namespace.signal(
        run.id, event, Sealer(fleet.home, for_others=True) if peer.announcement.sealed else None
    )
    verdict = await fleet.namespace.verdict(run.id, event.id) if _answers_queries(peer) else None
    if not verdict:
        message = f"{peer.name} does not answer. This is recorded in Temporal, and takes effect when it returns."
        return ControlResult(**dict(peer.labelled(run)), message=message, deferred=True)
    if not verdict.accepted:
        raise TeamrunError(verdict.message)
    return ControlResult(**dict(await last_known(fleet, peer, run)), message=verdict.message)
