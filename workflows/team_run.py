"""The workflow of a run: signals go into the machine, and its commands come out as activities."""

import asyncio
from collections import deque
from collections.abc import Coroutine
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from temporalio import workflow

from teamrun.activities.catalogue import ACTIVITIES, record_activity, recover
from teamrun.domain.run import events, machine
from teamrun.domain.run.commands import AnyCommand
from teamrun.domain.run.context import News, Run
from teamrun.domain.run.execution import Execution, Record, Signal, read_signal
from teamrun.domain.run.results import Failed
from teamrun.domain.run.state import State
from teamrun.domain.run.view import RunView, view
from teamrun.workflows import visibility
from teamrun.workflows.activities import execute

MAX_HISTORY_EVENTS = 500
"""Far below Temporal's limit, because a worker that has lost the run replays all of them before the next hand-off."""
RECOVER_TIMEOUT = timedelta(minutes=1)
SHORTEST_TIMER = timedelta(milliseconds=10)
RECORD_RETRY = timedelta(seconds=5)


@workflow.defn(name="TeamRun")
class TeamRun:
    def __init__(self) -> None:
        self._state: State | None = None
        self._inbox: deque[events.Event] = deque()
        self._news: News | None = None
        """None while the history is up to date."""
        self._unrecorded: list[events.FromHost] = []
        self._running: dict[str, asyncio.Task[None]] = {}
        self._superseded = self._cancelled = False
        self._search_values: dict[str, str] = {}

    @workflow.run
    async def run(self, start: Execution | None = None) -> RunView | None:
        if start is None:  # a stranger's
            return None
        self._state = state = start.state
        self._news = start.unrecorded or self._news
        self._inbox.extendleft(reversed([events.Began(after_reset=start.after_reset), *start.inbox]))
        recording = self._keep_recording(state, failing=start.unrecorded is not None)
        await self._until_one_ends(self._take_events(state), self._keep_time(state), recording)
        if self._superseded:
            await self._start_over(state)
            return None
        if not state.closed:
            self._continue_as_new(state)
        if self._cancelled:
            raise asyncio.CancelledError
        return self.state()

    # A handler with typed arguments would fail the workflow on a signal with too many or too few.

    @workflow.signal(description='{"featureSummary": "…", "flags": {…}, "step": "…"}')
    def complete_step(self, *payloads: Any) -> None:  # noqa: ANN401
        self._inbox += read_signal("complete_step", payloads)

    @workflow.signal(description='{"text": "yes", "flags": {…}}')
    def answer(self, *payloads: Any) -> None:  # noqa: ANN401
        self._inbox += read_signal("answer", payloads)

    @workflow.signal(description='{"count": 1}')
    def add_cycles(self, *payloads: Any) -> None:  # noqa: ANN401
        self._inbox += read_signal("add_cycles", payloads)

    @workflow.signal(description='{"budget": {"tokens": 2000000}}')
    def budget(self, *payloads: Any) -> None:  # noqa: ANN401
        self._inbox += read_signal("budget", payloads)

    @workflow.signal(description="teamrun's own: the budget is spent, or a login is at its usage limit")
    def meter(self, *payloads: Any) -> None:  # noqa: ANN401
        self._inbox += read_signal("meter", payloads)

    @workflow.signal(description='{"action": "pause"}, or resume, handoff, recheck, finish, cancel')
    def control(self, *payloads: Any) -> None:  # noqa: ANN401
        self._inbox += read_signal("control", payloads)

    @workflow.signal(description="teamrun's own: what the agents' consoles report")
    def console(self, *payloads: Any) -> None:  # noqa: ANN401
        self._news = self._news or News()  # even an empty one makes an execution find out whether it is superseded
        self._inbox += read_signal("console", payloads)

    @workflow.query(description="The run, as `teamrun show --json` prints it")
    def state(self) -> RunView | None:
        return view(Run(self._state, workflow.now())) if self._state else None

    @workflow.query(description="teamrun's own: the whole state machine")
    def machine_state(self) -> State | None:
        return self._state

    async def _until_one_ends(self, *coroutines: Coroutine[Any, Any, None]) -> None:
        loops = [asyncio.create_task(each) for each in coroutines]
        while not (self._superseded or any(loop.done() for loop in loops)):
            try:
                await workflow.wait_condition(lambda: self._superseded or any(loop.done() for loop in loops))
            except asyncio.CancelledError:  # from Temporal's own tools: clean up as for any cancel
                self._cancelled = True
                self._inbox.append(events.Control(action=events.Action.CANCEL))
        for loop in filter(asyncio.Task.done, loops):
            loop.result()  # a fault of ours fails the workflow task, where it shows and a fixed worker goes on

    def _history_is_full(self, state: State) -> bool:
        info = workflow.info()
        due = info.get_current_history_length() > MAX_HISTORY_EVENTS or info.is_continue_as_new_suggested()
        return due and not (self._cancelled or state.closed)

    async def _take_events(self, state: State) -> None:
        while True:
            await workflow.wait_condition(
                lambda: bool(self._inbox) and not (self._superseded or self._history_is_full(state))
            )
            event = self._inbox.popleft()
            if isinstance(event, events.HostEvent) and event.seq:
                self._unrecorded.append(event)
            effects = machine.step(state, event, workflow.now())
            self._news = self._news or News()
            self._news.add(effects)
            for command in effects.commands:
                self._running[command.key] = asyncio.create_task(self._carry_out(state, command))

    async def _carry_out(self, state: State, command: AnyCommand) -> None:
        activity, summary = ACTIVITIES[type(command)], visibility.describe(command)
        if result := await execute(activity, command, state.epoch, key=command.key, summary=summary):
            self._inbox.append(result)
        else:
            self._superseded = True
        del self._running[command.key]

    async def _keep_time(self, state: State) -> None:
        while True:
            await self._sleep_until(state, state.wake_at)

    async def _sleep_until(self, state: State, due: datetime | None) -> None:
        try:
            await workflow.wait_condition(
                lambda: state.wake_at != due,
                timeout=max(due - workflow.now(), SHORTEST_TIMER) if due else None,
                timeout_summary="a usage limit, a retry, the time budget or a look at the pull request",
            )
        except TimeoutError:
            self._inbox.append(events.Tick())
            await workflow.wait_condition(lambda: events.Tick() not in self._inbox)

    async def _keep_recording(self, state: State, *, failing: bool) -> None:
        """Write the news down, in order. It returns when this execution is over.

        A record is an ordinary activity, which starts only once Temporal has the decisions that it tells of. So nobody
        is shown, or told, what a crash could take back.
        """
        for number in count():
            await workflow.wait_condition(lambda: bool(self._news and not self._inbox) or self._history_is_full(state))
            last = self._history_is_full(state)
            failure = await self._record(state, number)
            if last or (state.closed and not (self._news or self._inbox or self._running)):
                if failing and not failure:
                    self._news = self._news or News()  # the next execution then lifts the pause
                return
            if bool(failure) != failing or (failure and not state.paused):
                self._inbox.append(events.Recording(failure=failure))
            if failing := bool(failure):
                await workflow.sleep(RECORD_RETRY)

    async def _record(self, state: State, number: int) -> str | None:
        """Returns why it failed."""
        news, self._news, taken = self._news or News(), None, len(self._unrecorded)
        self._show_in_temporal(state)
        record = Record(state=state, news=news, number=number)
        result = await execute(record_activity, record, key=str(number), summary=visibility.headline(news.entries))
        if isinstance(result, Failed):
            news.add(self._news or News())
            self._news = news
            return result.cause
        if result:
            del self._unrecorded[:taken]
        self._superseded |= not result
        return None

    def _show_in_temporal(self, state: State) -> None:
        now = view(Run(state, workflow.now()))
        workflow.set_current_details(visibility.details(now))
        values = visibility.search_values(state, now)
        if state.searchable and values != self._search_values:
            changed = {name: value for name, value in values.items() if self._search_values.get(name) != value}
            workflow.upsert_search_attributes(
                [visibility.SEARCH_ATTRIBUTES[n].value_set(v) for n, v in changed.items()]
            )
            self._search_values = values

    def _continue_as_new(self, state: State) -> None:
        """Commands in flight are issued again, and so give their results again. The alarm is set anew."""
        signalled = [event for event in self._inbox if isinstance(event, Signal)]
        state.epoch += 1
        workflow.continue_as_new(Execution(state=state, inbox=signalled, unrecorded=self._news))

    async def _start_over(self, state: State) -> None:
        """A superseded execution is behind the run. Go on from the run's record, stalled until a person has looked."""
        stored = await workflow.execute_local_activity(recover, state.run, start_to_close_timeout=RECOVER_TIMEOUT)
        if stored:
            from_host = [*self._unrecorded, *(event for event in self._inbox if isinstance(event, events.HostEvent))]
            missed = [event for event in from_host if event.seq > stored.seen]
            workflow.continue_as_new(Execution(state=stored, inbox=missed, after_reset=True))
