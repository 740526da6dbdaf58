"""The workflow of a run: signals go into the machine, and its commands come out as activities."""

import asyncio
from collections import deque
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter, ValidationError
from temporalio import workflow
from temporalio.exceptions import ActivityError, ApplicationError

from teamrun.activities.catalogue import ACTIVITIES, commit_point, recover
from teamrun.domain.model import explain_errors
from teamrun.domain.run import events, machine
from teamrun.domain.run.commands import Command, Deliver, Result
from teamrun.domain.run.context import Effects, Run
from teamrun.domain.run.state import EDITION, State
from teamrun.domain.run.view import RunView, glance, view
from teamrun.store.history.records import OUT_OF_STEP, Record, Recorder
from teamrun.workflows import visibility
from teamrun.workflows.commands import RETRY, carry_out, is_superseded, may_go_ahead

MAX_HISTORY_EVENTS = 250
"""Far below Temporal's limit, because a worker that has lost the run replays all of them before the next hand-off."""
RECORD_TIMEOUT = timedelta(minutes=1)
COMMIT_TIMEOUT = timedelta(seconds=3)
SHORTEST_TIMER = timedelta(milliseconds=10)
RECORD_RETRY = timedelta(seconds=5)

_FROM_HOST: TypeAdapter[list[events.FromHost]] = TypeAdapter(list[events.FromHost])
_METERED: TypeAdapter[events.Metered] = TypeAdapter(events.Metered)


class Carried(State):
    """What one execution hands the next: the state, and the host's events that it has not taken."""

    untaken: list[events.FromHost] = []
    after_reset: bool = False

    @classmethod
    def of(cls, state: State, **changes: object) -> "Carried":
        return cls.model_validate(dict(state) | {"edition": EDITION} | changes)


def _asked(now: RunView) -> list[str]:
    stalls = (f"{stall.step}/{stall.reason}" for stall in now.stalls if stall.needs_you)
    return [*(question.id for question in now.questions), *stalls, *([] if now.moving else [now.status])]


@workflow.defn(name="TeamRun")
class TeamRun:
    """Whatever a stranger sends arrives as None (see `service.sealing`), and must do nothing."""

    def __init__(self) -> None:
        self._state: State | None = None
        self._inbox: deque[events.Event] = deque()
        self._news = Effects()
        self._unrecorded: list[events.FromHost] = []
        self._dirty = self._recording = self._superseded = self._cancelled = False
        self._running: dict[str, asyncio.Task[None]] = {}
        self._hand_offs: set[str] = set()
        self._length_at_hand_off = 0
        self._search_values: dict[str, str] = {}
        self._committed: list[str] = []

    @workflow.run
    async def run(self, start: Carried | None = None) -> RunView | None:
        if start is None:
            return None
        self._state = state = State(**{name: value for name, value in start if name in State.model_fields})
        self._inbox.extendleft(reversed([events.Began(after_reset=start.after_reset), *start.untaken]))
        loops = [
            asyncio.create_task(loop(state)) for loop in (self._take_events, self._keep_recording, self._keep_time)
        ]
        while not self._is_over(state):
            try:
                await workflow.wait_condition(lambda: self._is_over(state) or any(loop.done() for loop in loops))
            except asyncio.CancelledError:  # from Temporal's own tools: clean up as for any cancel
                self._cancelled = True
                self._inbox.append(events.Control(action=events.Action.CANCEL))
            for loop in filter(asyncio.Task.done, loops):
                loop.result()  # a fault of ours fails the workflow task, where it shows and a fixed worker goes on
        for loop in loops:
            loop.cancel()
        if self._superseded:
            await self._start_over(state)
            return None
        if not self._closed(state):
            workflow.continue_as_new(Carried.of(state, epoch=state.epoch + 1, untaken=self._journalled))
        if self._cancelled:
            raise asyncio.CancelledError
        return self.state()

    # A handler with typed arguments would fail the workflow on a signal with too many or too few.

    @workflow.signal(description='{"featureSummary": "…", "flags": {…}, "step": "…"}')
    def complete_step(self, *payloads: Any) -> None:  # noqa: ANN401
        self._from_host(payloads[1:])  # the console's events that came before it
        self._receive("complete_step", events.Completion, payloads)

    @workflow.signal(description='{"text": "yes", "flags": {…}}')
    def answer(self, *payloads: Any) -> None:  # noqa: ANN401
        self._receive("answer", events.Answer, payloads)

    @workflow.signal(description='{"count": 1}')
    def add_cycles(self, *payloads: Any) -> None:  # noqa: ANN401
        self._receive("add_cycles", events.AddCycles, payloads)

    @workflow.signal(description='{"budget": {"tokens": 2000000}}')
    def budget(self, *payloads: Any) -> None:  # noqa: ANN401
        self._receive("budget", events.RaiseBudget, payloads)

    @workflow.signal(description="teamrun's own: the budget is spent, or a login is at its usage limit")
    def meter(self, *payloads: Any) -> None:  # noqa: ANN401
        with suppress(ValidationError):
            self._inbox += [_METERED.validate_python(payload) for payload in payloads[:1]]

    @workflow.signal(description='{"action": "pause"}, or resume, handoff, recheck, finish, cancel')
    def control(self, *payloads: Any) -> None:  # noqa: ANN401
        self._receive("control", events.Control, payloads)

    @workflow.signal(description="teamrun's own: what the agents' consoles report")
    def console(self, *payloads: Any) -> None:  # noqa: ANN401
        self._dirty = True  # even an empty one makes an execution find out whether it is superseded
        self._from_host(payloads)

    @workflow.query(description="The run, as `teamrun show --json` prints it")
    def state(self) -> RunView | None:
        return view(Run(self._state, workflow.now())) if self._state else None

    @workflow.query(description="teamrun's own: the whole state machine")
    def machine_state(self) -> State | None:
        return self._state

    def _receive(self, signal: str, kind: type[events.Asked], payloads: tuple[Any, ...]) -> None:
        if payloads and payloads[0] is not None:
            try:
                self._inbox.append(kind.model_validate(payloads[0]))
            except ValidationError as error:
                self._inbox.append(events.Garbled(signal=signal, problem=explain_errors(error.errors())))

    def _from_host(self, payloads: tuple[Any, ...]) -> None:
        with suppress(ValidationError):
            self._inbox += _FROM_HOST.validate_python(payloads[0] if payloads else [])

    @property
    def _journalled(self) -> list[events.FromHost]:
        return [event for event in self._inbox if isinstance(event, events.Journalled) and event.seq]

    @property
    def _busy(self) -> bool:
        return bool(self._running or self._dirty or self._recording)

    @staticmethod
    def _closed(state: State) -> bool:
        return bool(state.closing and state.closing.done)

    def _continues_as_new(self, state: State) -> bool:
        """A signal that arrives during the last task costs a replay of the whole history, so that task is kept short.

        It is never a hand-off's, and it leaves the host's events to the next execution.
        """
        info = workflow.info()
        length = info.get_current_history_length()
        due = length > MAX_HISTORY_EVENTS or info.is_continue_as_new_suggested()
        free = not (self._busy or self._closed(state) or length == self._length_at_hand_off)
        return due and free and len(self._journalled) == len(self._inbox)

    def _is_over(self, state: State) -> bool:
        ended = self._closed(state) and not (self._inbox or self._busy)
        return self._superseded or ended or self._continues_as_new(state)

    async def _take_events(self, state: State) -> None:
        while True:
            await workflow.wait_condition(lambda: bool(self._inbox) and not self._continues_as_new(state))
            self._take(state, self._inbox.popleft())

    async def _keep_time(self, state: State) -> None:
        while True:
            await self._sleep_until(state, state.wake_at)

    async def _sleep_until(self, state: State, due: datetime | None) -> None:
        try:
            await workflow.wait_condition(
                lambda: state.wake_at != due,
                timeout=max(due - workflow.now(), SHORTEST_TIMER) if due else None,
                timeout_summary="a usage limit, a retry or the time budget",
            )
        except TimeoutError:
            self._inbox.append(events.Tick())
            await workflow.wait_condition(lambda: events.Tick() not in self._inbox)

    def _take(self, state: State, event: events.Event) -> None:
        if isinstance(event, events.Journalled) and event.seq:
            self._unrecorded.append(event)
        effects = machine.step(state, event, workflow.now())
        self._news.add(effects)
        self._dirty = True
        caller = event.agent if isinstance(event, events.Completion) else None
        for command in effects.commands:
            if isinstance(command, Deliver) and command.agent != caller:  # who waits for the record to end its turn
                self._hand_offs.add(command.key)
            if ahead := may_go_ahead(state, event, command):
                self._length_at_hand_off = workflow.info().get_current_history_length()
            self._running[command.key] = asyncio.create_task(self._carry_out(state, command, ahead=ahead))

    async def _carry_out(self, state: State, command: Command, *, ahead: bool) -> None:
        if not self._superseded and (result := await carry_out(command, state.epoch, ahead=ahead)):
            self._inbox.append(result)
        else:
            self._superseded = True
        self._hand_offs.discard(command.key)
        del self._running[command.key]

    async def _keep_recording(self, state: State) -> None:
        """Write the news down, in order. A brief that an idle agent waits for goes first."""
        recorder, failure = Recorder(state), None
        while not self._superseded:
            await workflow.wait_condition(lambda: self._dirty and not (self._inbox or self._hand_offs))
            await self._commit_what_is_asked(state)
            news, self._news, taken = self._news, Effects(), len(self._unrecorded)
            self._dirty, self._recording = False, True
            done = await self._record(state, recorder, news)
            if done.failure != failure and done.key != OUT_OF_STEP:
                self._inbox.append(events.Recording(failure=(failure := done.failure)))
            if done.failure or done.key == OUT_OF_STEP:
                recorder.begin_series()
                news.add(self._news)
                self._news, self._dirty = news, True
            else:
                del self._unrecorded[:taken]
            self._recording = False
            if done.failure:
                await workflow.sleep(RECORD_RETRY)

    async def _commit_what_is_asked(self, state: State) -> None:
        """Show a person nothing to act on that a crash could take back.

        A record is written before its workflow task ends. Should that task be done again, signals come ahead of
        activities' results, and an answer would be there before its question.
        """
        while (asked := _asked(glance(Run(state, workflow.now())))) != self._committed:
            self._committed = asked
            if asked:
                with suppress(ActivityError):
                    await workflow.execute_activity(
                        commit_point, start_to_close_timeout=COMMIT_TIMEOUT, retry_policy=RETRY
                    )

    async def _record(self, state: State, recorder: Recorder, news: Effects) -> Result:
        now = glance(Run(state, workflow.now()))
        self._publish(state, now)
        if not now.moving:  # a run at rest is stored in one piece
            recorder.begin_series()
        try:
            done = await workflow.execute_local_activity(
                ACTIVITIES[Record],
                Record.void(state) if workflow.unsafe.is_replaying() else recorder.record(news),
                start_to_close_timeout=RECORD_TIMEOUT,
                retry_policy=RETRY,
                summary=visibility.headline(news.entries),
            )
        except (ActivityError, ApplicationError) as error:
            self._superseded |= is_superseded(error)
            return Result(failure=str(error))
        return Result.model_validate(done)

    def _publish(self, state: State, now: RunView) -> None:
        workflow.set_current_details(visibility.details(now))
        values = visibility.search_values(state, now)
        if state.searchable and values != self._search_values:
            changed = {name: value for name, value in values.items() if self._search_values.get(name) != value}
            workflow.upsert_search_attributes(
                [visibility.SEARCH_ATTRIBUTES[n].value_set(v) for n, v in changed.items()]
            )
            self._search_values = values

    async def _start_over(self, state: State) -> None:
        """A superseded execution is behind the run. Go on from the run's record, stalled until a person has looked."""
        stored = await workflow.execute_local_activity(recover, state.run, start_to_close_timeout=RECORD_TIMEOUT)
        if stored:
            missed = [event for event in (*self._unrecorded, *self._journalled) if event.seq > stored.seen]
            workflow.continue_as_new(Carried.of(stored, untaken=missed, after_reset=True))
