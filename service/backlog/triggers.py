"""What every surface does with triggers."""

import asyncio
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import tzlocal

from teamrun.activities.resources import Resources
from teamrun.domain.backlog.cron import next_time, next_times
from teamrun.domain.backlog.triggers import MAX_TRIGGERS, Firing, Trigger, TriggerChange, TriggerDraft
from teamrun.domain.errors import BadInputError, NotFoundError, TeamrunError
from teamrun.service.access.remote import Remote
from teamrun.service.backlog import assignees
from teamrun.service.backlog.cron_scheduler import CronScheduler, next_after
from teamrun.service.backlog.launcher import Launcher
from teamrun.service.backlog.schedules import Schedules
from teamrun.service.backlog.webhooks import Webhooks
from teamrun.service.temporal.connection import TemporalConnection
from teamrun.store.project import find_project

FIRINGS_SHOWN = 20


class TriggerView(Trigger):
    url: str | None
    """Where a webhook is delivered."""
    last_refused: datetime | None
    """When a delivery last came with a wrong signature, since the service started."""
    upcoming: list[datetime]
    """The next times of a schedule that is not paused."""
    firings: list[Firing]
    """The trigger's firings, the latest first."""


class Revealed(TriggerView):
    secret: str | None
    """A webhook's secret, which is shown this once."""


def _local_zone() -> str:
    with suppress(LookupError, ValueError, OSError):
        if name := tzlocal.get_localzone_name():
            return name
    raise BadInputError("This machine's time zone has no name. Give one, as in --timezone Europe/Paris.")


class TriggerService:
    def __init__(self, resources: Resources, temporal: TemporalConnection, remote: Remote, launcher: Launcher) -> None:
        self._resources = resources
        self._remote = remote
        self._launcher = launcher
        self._store = launcher.store
        self._schedules = Schedules(temporal)
        self.scheduler = CronScheduler(launcher, self._schedules)
        self.webhooks = Webhooks(resources, launcher)

    def _view(self, trigger: Trigger) -> TriggerView:
        base = [*self._remote.status().urls, self._resources.url][0] if trigger.webhook else None
        cron = None if trigger.paused else trigger.cron
        return TriggerView(
            **dict(trigger),
            url=base and f"{base}/api/hooks/{trigger.id}",
            last_refused=self.webhooks.last_refused.get(trigger.id),
            upcoming=next_times(cron, trigger.timezone, datetime.now(UTC)) if cron and trigger.timezone else [],
            firings=self._store.latest(trigger.id, FIRINGS_SHOWN),
        )

    def _reveal(self, trigger: Trigger) -> Revealed:
        return Revealed(**dict(self._view(trigger)), secret=trigger.webhook and self.webhooks.secret(trigger))

    def _get(self, name: str) -> Trigger:
        for trigger in self._store.listing():
            if name.casefold() in {trigger.id, trigger.name.casefold()}:
                return trigger
        raise NotFoundError(f'There is no trigger "{name}". `teamrun triggers` lists them.')

    def show(self, name: str) -> TriggerView:
        return self._view(self._get(name))

    def listing(self) -> list[TriggerView]:
        return [self._view(trigger) for trigger in self._store.listing()]

    async def _checked(self, draft: TriggerDraft, project: Path, folder: Path) -> TriggerDraft:
        changes = await asyncio.to_thread(assignees.checked, self._resources.home, project, draft, folder)
        assigned = draft.model_copy(update=changes)
        await asyncio.to_thread(assignees.require_inputs, self._resources.home, project, assigned, draft.inputs)
        if draft.cron:
            changes["timezone"] = timezone = draft.timezone or _local_zone()
            next_time(draft.cron, timezone, datetime.now(UTC))
        return draft.model_copy(update=changes)

    async def _save(self, trigger: Trigger) -> Trigger:
        if any(t.name.casefold() == trigger.name.casefold() and t.id != trigger.id for t in self._store.listing()):
            raise TeamrunError(f'There is already a trigger "{trigger.name}". Pick another name.')
        if trigger.cron:
            await self._schedules.put(trigger)
        trigger.next_at = next_after(trigger, datetime.now(UTC))
        self._store.save(trigger)
        self._resources.feed.publish("")
        self.scheduler.woken.set()
        return trigger

    async def add(self, folder: Path, draft: TriggerDraft) -> Revealed:
        project = await asyncio.to_thread(find_project, folder)
        trigger = Trigger(
            **dict(await self._checked(draft, project, folder)), id=secrets.token_hex(8), project=str(project)
        )
        async with self.scheduler.changing:
            if len(self._store.listing()) >= MAX_TRIGGERS:
                raise TeamrunError(f"There are already {MAX_TRIGGERS} triggers, which is the limit. Delete one first.")
            return self._reveal(await self._save(trigger))

    async def change(self, name: str, change: TriggerDraft | TriggerChange) -> TriggerView:
        async with self.scheduler.changing:
            trigger = self._get(name)
            draft = change.applied_to(trigger) if isinstance(change, TriggerChange) else change
            if draft.webhook != trigger.webhook:
                raise BadInputError("A trigger stays of its kind. Add another, and delete this one.")
            draft = await self._checked(draft, Path(trigger.project), Path(trigger.project))
            return self._view(await self._save(trigger.model_copy(update=dict(draft))))

    async def pause(self, name: str, *, paused: bool) -> TriggerView:
        """Pauses or resumes a trigger. Times that pass while it is paused are not made up for."""
        async with self.scheduler.changing:
            return self._view(await self._save(self._get(name).model_copy(update={"paused": paused})))

    async def rotate(self, name: str) -> Revealed:
        async with self.scheduler.changing:
            if not (trigger := self._get(name)).webhook:
                raise BadInputError(f"{trigger.name} is a schedule, and only a webhook has a secret.")
            trigger.secret_version += 1
            return self._reveal(await self._save(trigger))

    async def delete(self, name: str) -> TriggerView:
        """Deletes a trigger. Its runs go on."""
        async with self.scheduler.changing:
            if (view := self.show(name)).cron:
                await self._schedules.remove(view)
            self._store.delete(view.id)
        self._resources.feed.publish("")
        return view

    async def fire(self, name: str, request: str) -> Firing:
        """Fires a trigger now, under the same rules as at any other time."""
        trigger = self._get(name)
        firing = Firing(trigger=trigger.id, key=f"by hand {request[:64]}", at=datetime.now(UTC), detail="by hand")
        return await self._launcher.fire(firing, trigger.task)
