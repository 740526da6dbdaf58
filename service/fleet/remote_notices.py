"""Notices here of what an SSH host's runs need. The host itself calls its own `notify` URLs."""

from collections.abc import Iterable
from datetime import UTC, datetime

from teamrun.domain.notices import Notice, occasions
from teamrun.service.fleet.peer import Peer
from teamrun.service.notifying.notifier import Notifier


def _needs(peer: Peer) -> dict[str, Notice]:
    """The notices that a peer's runs call for. Only their number of visits tells one end from the next."""
    return {
        f"{peer.id} {key}": notice.model_copy(update={"title": f"{notice.title} on {peer.name}"})
        for run in peer.runs().values()
        if run.needs_person
        for key, notice in occasions(run, [len(run.path)], run.task, datetime.now(UTC)).items()
    }


class RemoteNotices:
    def __init__(self, notifier: Notifier) -> None:
        self._notifier = notifier
        self._seen: set[str] = set()

    def check(self, peers: Iterable[Peer]) -> None:
        """Notifies of the needs that have lasted since the previous check. The notifier takes each key once."""
        needs = {key: notice for peer in peers if peer.connected for key, notice in _needs(peer).items()}
        for key in needs.keys() & self._seen:
            self._notifier.tell(key, needs[key], urls=False)
        self._seen = set(needs)
