"""Answers for an SSH host's runs, kept while the link is down.

Only answers are kept. Each names its question, so it can never act on something that the person has not seen, as a
control could: the run goes on there meanwhile.
"""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus

from pydantic import TypeAdapter

from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.domain.notices import unused_answer_notice
from teamrun.domain.run.events import Answer
from teamrun.service.fleet.peer import Peer
from teamrun.service.fleet.streams import RequestLine
from teamrun.service.notifying.notifier import Notifier
from teamrun.store.files import write_atomically
from teamrun.store.home import Home

DELIVERY_SECONDS = 30
"""A delivery that takes longer is sent again, and its id makes the two count once."""


class _Kept(Model):
    machine: str
    run: str
    answer: Answer


class _Refusal(Model):
    error: str


_FILE = TypeAdapter(list[_Kept])


class Outbox:
    def __init__(self, home: Home, notifier: Notifier) -> None:
        self._file = home.private / "kept-answers.json"
        self._notifier = notifier
        self._kept: list[_Kept] = []
        with suppress(FileNotFoundError):
            self._kept = _FILE.validate_json(self._file.read_bytes())

    def keep(self, peer: Peer, run: str, answer: Answer) -> None:
        """Keeps an answer, in place of an earlier one to the same question."""
        others = [each for each in self._kept if (each.run, each.answer.question) != (run, answer.question)]
        self._save([*others, _Kept(machine=peer.id, run=run, answer=answer)])

    def forget(self, peer: Peer) -> None:
        self._save([each for each in self._kept if each.machine != peer.id])

    async def deliver(self, peer: Peer) -> None:
        for kept in [each for each in self._kept if each.machine == peer.id]:
            with suppress(TeamrunError, OSError):  # a timeout too
                await asyncio.wait_for(self._deliver(peer, kept), DELIVERY_SECONDS)

    async def _deliver(self, peer: Peer, kept: _Kept) -> None:
        request_line = RequestLine(method="POST", path=f"/api/runs/{kept.run}/answer")
        reply = await peer.fetch(request_line, kept.answer.model_dump_json(exclude_defaults=True).encode())
        if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return
        if reply.status != HTTPStatus.OK:
            why = f"{peer.name} refused it."
            with suppress(ValueError):
                why = _Refusal.model_validate_json(reply.body).error
            notice = unused_answer_notice(kept.run, why, kept.answer.text, datetime.now(UTC))
            self._notifier.tell(f"{kept.run} answer {kept.answer.id}", notice)
        self._save([each for each in self._kept if each is not kept])

    def _save(self, kept: list[_Kept]) -> None:
        if kept != self._kept:
            write_atomically(self._file, _FILE.dump_json(kept))
            self._kept = kept
