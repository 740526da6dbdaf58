"""Takes webhook deliveries. Until one has proved its signature, it causes no write and learns nothing."""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from teamrun.activities.resources import Resources
from teamrun.domain.backlog import webhooks
from teamrun.domain.backlog.triggers import Firing, FiringOutcome, Trigger
from teamrun.service.backlog.launcher import HeldBackError, Launcher, caller_of
from teamrun.service.runs.start import run_id
from teamrun.store.files import write_atomically

ANSWER_SECONDS = 6
"""GitHub waits ten."""


class Webhooks:
    def __init__(self, resources: Resources, launcher: Launcher) -> None:
        self._resources = resources
        self._launcher = launcher
        self._store = launcher.store
        self.last_refused: dict[str, datetime] = {}
        """When each trigger last got a wrong signature, to the minute. That is how a mistyped secret shows."""

    def secret(self, trigger: Trigger) -> str:
        return webhooks.spell_secret(self._resources.keys.derive(f"webhook {trigger.id} {trigger.secret_version}"))

    async def receive(self, trigger_id: str, headers: Mapping[str, str], body: bytes) -> Firing | None:
        """The firing for a delivery. None for a wrong signature, and for a trigger that does not exist."""
        trigger, now = self._store.find(trigger_id), datetime.now(UTC)
        if not (trigger and trigger.webhook):
            return None
        if not (delivery := webhooks.verify(trigger.webhook, self.secret(trigger), headers, body, now)):
            self._note_refusal(trigger, now)
            return None
        firing = Firing(trigger=trigger.id, key=delivery.key, delivery=delivery.id, at=now, detail=delivery.event)
        firing.subject = delivery.subject
        if settled := self._turn_away(trigger, delivery, firing):
            return settled
        launch = self._launcher.fire(firing, self._task(trigger, delivery, firing))
        await asyncio.wait([launch], timeout=ANSWER_SECONDS)
        return launch.result() if launch.done() else firing

    def _note_refusal(self, trigger: Trigger, now: datetime) -> None:
        """Pages hear of it once a minute at most, since anyone can send one."""
        if not (last := self.last_refused.get(trigger.id)) or now - last > timedelta(minutes=1):
            self.last_refused[trigger.id] = now
            self._resources.feed.publish("")

    def _turn_away(self, trigger: Trigger, delivery: webhooks.Delivery, firing: Firing) -> Firing | None:
        if earlier := self._store.earlier(firing):
            return earlier.model_copy(update={"outcome": FiringOutcome.DUPLICATE})
        if not delivery.is_one_of(trigger.events):  # on record, or it could come again as another event
            return self._launcher.settle(firing.model_copy(update={"outcome": FiringOutcome.IGNORED}))
        if trigger.paused:
            why = HeldBackError(FiringOutcome.SKIPPED, "The trigger is paused.", notify=False)
        elif self._store.taken_since(trigger.id, firing.at - timedelta(minutes=1)) >= trigger.per_minute:
            reason = (
                f"More than {trigger.per_minute} deliveries came in a minute. Send the rest again, or raise its limit."
            )
            why = HeldBackError(FiringOutcome.THROTTLED, reason)
        else:
            return None
        # However many of these come, they make one line of history.
        return self._launcher.hold_back(trigger, firing.model_copy(update={"key": why.outcome}), why)

    def _task(self, trigger: Trigger, delivery: webhooks.Delivery, firing: Firing) -> str:
        whole = self._resources.home.run_folder(run_id(caller_of(firing))) / "payload.json"
        if len(delivery.payload) > webhooks.QUOTED_LENGTH:
            write_atomically(whole, delivery.payload)
        return f"{trigger.task.strip() or trigger.name}\n\n{webhooks.quote(delivery, str(whole))}"
