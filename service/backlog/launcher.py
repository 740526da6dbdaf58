"""From a trigger's firing to its run, or to the reason why there is none."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta
from pathlib import Path

from teamrun.activities.resources import Resources
from teamrun.domain.backlog.triggers import Firing, FiringOutcome, Trigger
from teamrun.domain.errors import NoSandboxError, TeamrunError, UnavailableError
from teamrun.domain.launch import Inputs, Plan, TriggeredBy
from teamrun.domain.notices import could_not_start
from teamrun.domain.run.state import Status
from teamrun.service.backlog import assignees, quotas
from teamrun.service.notifying.notifier import Notifier
from teamrun.service.runs.start import Caller, RunStarter, run_id
from teamrun.store.history.triggers import Triggers

log = logging.getLogger(__name__)

PATIENCE = timedelta(minutes=10)
"""How long a firing is tried again while something that teamrun depends on is down."""


class HeldBackError(TeamrunError):
    def __init__(self, outcome: FiringOutcome, reason: str, *, notify: bool = True) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.notify = notify


def caller_of(firing: Firing) -> Caller:
    """The caller that gives a firing's run its id, so that no retry starts a second."""
    return Caller(id=f"trigger {firing.trigger} {firing.key}")


def _label(trigger: Trigger, firing: Firing) -> str:
    """A webhook's runs share their task, so they are told apart by their deliveries."""
    if not (trigger.webhook and (firing.subject or firing.delivery)):
        return ""
    return f"{trigger.name}: {firing.subject or f'{firing.detail} {firing.delivery}'}"


class Launcher:
    def __init__(self, resources: Resources, starter: RunStarter, notifier: Notifier) -> None:
        self._resources = resources
        self._starter = starter
        self._notifier = notifier
        self._launches: dict[tuple[str, str], asyncio.Task[Firing]] = {}
        self.store = Triggers(resources.database)

    def fire(self, firing: Firing, task: str) -> asyncio.Future[Firing]:
        """Starts a firing. It is on record when this returns, and goes on whether or not it is awaited."""
        key = (firing.trigger, firing.key)
        if key not in self._launches:
            self.store.record(firing, task)
            self._resources.feed.publish("")
            self._launches[key] = asyncio.create_task(self._launch(firing, task))
            self._launches[key].add_done_callback(lambda _: self._launches.pop(key))
        return asyncio.shield(self._launches[key])

    def resume(self) -> None:
        for firing, task in self.store.pending():
            self.fire(firing, task)

    async def _launch(self, firing: Firing, task: str) -> Firing:
        caller, held = caller_of(firing), None
        if not (trigger := self.store.find(firing.trigger)):
            return firing
        try:
            await self._start(trigger, task, _label(trigger, firing), caller)
        except HeldBackError as error:
            held = error
        except NoSandboxError as error:
            held = HeldBackError(FiringOutcome.FAILED, f"{error} Or start one run by hand, which offers to go without.")
        except (TeamrunError, OSError) as error:
            if isinstance(error, UnavailableError) and datetime.now(UTC) - firing.at < PATIENCE:
                log.warning("The trigger %s will be tried again: %s", trigger.name, error)
                return firing
            held = HeldBackError(FiringOutcome.FAILED, str(error))
        if held and not self._resources.runs.exists(run_id(caller)):
            return self.hold_back(trigger, firing, held)
        return self.settle(firing.model_copy(update={"outcome": FiringOutcome.STARTED, "run": run_id(caller)}))

    async def _start(self, trigger: Trigger, task: str, label: str, caller: Caller) -> None:
        home, project = self._resources.home, Path(trigger.project)
        if not await asyncio.to_thread(project.is_dir):
            raise TeamrunError(
                f"Its project, {project}, is gone. If you moved it, run `teamrun runs` in its new place."
            )
        launch = Inputs(
            team=await asyncio.to_thread(assignees.team_of, home, project, trigger, f"The trigger {trigger.name}"),
            folder=trigger.project,
            task=task,
            label=label,
            inputs=trigger.inputs,
            workspace="worktree" if trigger.worktree else "auto",
            triggered_by=TriggeredBy(kind="trigger", trigger=trigger.id),
        )
        await self._starter.start(launch, caller, lambda plan: self._admit(trigger, plan))

    def _admit(self, trigger: Trigger, plan: Plan) -> None:
        if not self.store.find(trigger.id):
            raise HeldBackError(FiringOutcome.SKIPPED, "The trigger was deleted.", notify=False)
        own = [run for run in self._resources.runs.open() if run.triggered_by.trigger == trigger.id]
        if trigger.cron and (last := next((r for r in own if r.status is not Status.AWAITING_FINALIZATION), None)):
            reason = f"Its run {last.id} is still going." if last.moving else f"Its run {last.id} waits for you."
            raise HeldBackError(FiringOutcome.SKIPPED, reason, notify=not last.moving)
        if len(own) >= trigger.max_open:
            reason = f"{len(own)} of its runs are open, which is its limit. Finish or cancel some, or raise the limit."
            raise HeldBackError(FiringOutcome.SKIPPED, reason)
        if objection := quotas.objection(self._resources, plan.team):
            raise HeldBackError(FiringOutcome.BLOCKED, objection)

    def hold_back(self, trigger: Trigger, firing: Firing, why: HeldBackError) -> Firing:
        """A person hears of each kind of refusal once a day, and again after the trigger has started a run."""
        if why.notify:
            last = next((each.run for each in self.store.latest(trigger.id, 1, FiringOutcome.STARTED)), None)
            self.notify(trigger, f"{why.outcome} {last}", "started nothing", str(why))
        return self.settle(firing.model_copy(update={"outcome": why.outcome, "detail": str(why)}))

    def notify(self, trigger: Trigger, occasion: str, headline: str, text: str) -> None:
        now = datetime.now(UTC)
        notice = could_not_start(f"The trigger {trigger.name} {headline}", text, "/triggers", now)
        self._notifier.tell(f"trigger {trigger.id} {occasion} {now:%F}", notice)

    def settle(self, firing: Firing) -> Firing:
        if self.store.find(firing.trigger):
            self.store.record(firing)
            self._resources.feed.publish("")
        return firing
