"""The service's connection to Temporal."""

import asyncio
import dataclasses
import logging
import os
import platform
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import ResetStickyTaskQueueRequest
from temporalio.client import Client, WorkflowHandle
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DefaultFailureConverterWithEncodedAttributes
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Worker

from teamrun.activities.catalogue import ACTIVITIES, record_activity, recover
from teamrun.domain.errors import TeamrunError, UnavailableError
from teamrun.domain.run.execution import WORKFLOW_VERSION, Execution
from teamrun.domain.run.search_attributes import SEARCH_ATTRIBUTE_NAMES
from teamrun.domain.run.view import RunView, workflow_id
from teamrun.domain.settings import Settings
from teamrun.host.listener import LOOPBACK
from teamrun.service.temporal import embedded, search_attributes
from teamrun.service.temporal.sealing import Sealer, all_seal, heed_namespace
from teamrun.store.home import Home
from teamrun.store.keys import Keys
from teamrun.workflows import visibility
from teamrun.workflows.sandbox import RUNNER
from teamrun.workflows.team_run import TeamRun

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30
RECONNECT_SECONDS = 0.05
TASK_TIMEOUT = timedelta(seconds=10)
"""How long a run waits for a workflow task that died with its worker. On a busy machine a replay must fit into it."""
RUNS_IN_MEMORY = 200
"""Any other is replayed from its history when it next moves."""
VERSION_MEMO = "workflowVersion"
_UNSEARCHABLE = (
    "Temporal refuses teamrun's search attributes ({}). Runs work, but Temporal's tools cannot filter them by team or "
    "status, and other machines see less of them while this one is off. Have these registered as Keyword, then run "
    "`teamrun restart`: {}."
)
_PASSING = {RPCStatusCode.CANCELLED, RPCStatusCode.UNAVAILABLE, RPCStatusCode.RESOURCE_EXHAUSTED}
"""The last is also the answer to a signal that meets a workflow as it continues as new."""
_CUT_OFF = "transport error"
"""Of a call that was under way when the server died. Its status is only UNKNOWN."""

Handle = WorkflowHandle[TeamRun, RunView | None]
T = TypeVar("T")


class ClosedError(TeamrunError):
    """The run's workflow takes no more signals."""


class TemporalConnection:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home = home
        self.machine = settings.machine_name or platform.node()
        self.task_queue = f"teamrun-{Keys(home).derive('task queue').hex()[:12]}"
        self.identity = f"teamrun-{uuid.uuid4().hex[:8]}@{self.machine}"
        self.embedded = embedded.remembered_ports(home) if embedded.is_wanted(os.environ) else None
        self.sealer = Sealer(home) if settings.seal_payloads or self.embedded or all_seal(home) else None
        self.config: dict[str, Any] = (
            {"target_host": f"{LOOPBACK}:{self.embedded.grpc}"}
            if self.embedded
            else {"target_host": "localhost:7233", **ClientConfig.load_client_connect_config()}
        )
        self.warnings: list[str] = []
        """Why runs cannot be searched in Temporal, if they cannot."""
        self.problem = "it is starting"
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._unstuck: set[str] = set()
        """The runs whose tasks wait for no earlier worker."""

    @property
    def address(self) -> str:
        return str(self.config["target_host"])

    async def client(self) -> Client:
        return await asyncio.shield(self._client)

    async def _open(self) -> Client:
        converter = dataclasses.replace(
            pydantic_data_converter,
            payload_codec=self.sealer,
            failure_converter_class=DefaultFailureConverterWithEncodedAttributes,
        )
        client = await Client.connect(**self.config, identity=self.identity, data_converter=converter)
        if not self.embedded:
            await heed_namespace(self._home, client)
        if self.sealer or not all_seal(self._home):
            return client
        self.sealer = Sealer(self._home)
        return await self._open()

    async def connect(self, upgrade: Callable[[Client], Awaitable[None]]) -> Worker:
        """`upgrade` has the client before the worker, or anything else, can reach a workflow."""
        pause = RECONNECT_SECONDS
        while not self._client.done():
            try:
                client = await self._open()
                if obstacle := await self._register_search_attributes(client):
                    self.warnings = [_UNSEARCHABLE.format(obstacle.rstrip("."), ", ".join(SEARCH_ATTRIBUTE_NAMES))]
                    log.warning(self.warnings[0])
                await upgrade(client)
                self._client.set_result(client)
            except (RuntimeError, RPCError, TeamrunError) as error:
                self.problem = str(error)
                await asyncio.sleep(pause := min(pause * 1.1, 5))
        return Worker(
            self._client.result(),
            task_queue=self.task_queue,
            workflows=[TeamRun],
            activities=[*ACTIVITIES.values(), record_activity, recover],
            workflow_runner=RUNNER,
            build_id="teamrun",
            max_cached_workflows=RUNS_IN_MEMORY,
            max_concurrent_activities=1000,
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        )

    async def _register_search_attributes(self, client: Client) -> str | None:
        """What stands in the way, if anything."""
        try:
            return await search_attributes.register(client)
        except RPCError as error:
            if self.embedded or error.status in {RPCStatusCode.UNAVAILABLE, RPCStatusCode.NOT_FOUND}:
                raise
            return error.message

    async def call(self, request: Callable[[Client], Awaitable[T]], patience: float = PATIENCE_SECONDS) -> T:
        """The request must be safe to repeat: the server closes each connection after a while, calls and all."""
        problem = None
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while True:
                    try:
                        return await request(await self.client())
                    except RPCError as error:
                        if error.status is RPCStatusCode.NOT_FOUND and "amespace" not in error.message:
                            raise ClosedError("The run has ended.") from None
                        problem = error.message
                        if error.status not in _PASSING and problem != _CUT_OFF:
                            break
                    await asyncio.sleep(RECONNECT_SECONDS)
        problem = problem or ("it does not answer" if self._client.done() else self.problem)
        remedy = "Its log is temporal.log; `teamrun status` says where" if self.embedded else "Check TEMPORAL_ADDRESS"
        raise UnavailableError(f"Temporal at {self.address} is not available: {problem}. {remedy}.")

    async def with_run(
        self, run: str, request: Callable[[Handle], Awaitable[T]], patience: float = PATIENCE_SECONDS
    ) -> T:
        async def call(client: Client) -> T:
            if run not in self._unstuck:  # else its next task waits for the worker that had it before a restart
                execution = WorkflowExecution(workflow_id=workflow_id(run))
                reset = ResetStickyTaskQueueRequest(namespace=client.namespace, execution=execution)
                await client.workflow_service.reset_sticky_task_queue(reset, retry=True)
                self._unstuck.add(run)
            return await request(client.get_workflow_handle_for(TeamRun.run, workflow_id(run)))

        return await self.call(call, patience)

    async def start(self, execution: Execution) -> None:
        await self.call(lambda client: self.start_on(client, execution))

    async def start_on(self, client: Client, execution: Execution) -> None:
        state = execution.state
        state.searchable = not self.warnings
        with suppress(WorkflowAlreadyStartedError):
            await client.start_workflow(
                TeamRun.run,
                execution,
                id=workflow_id(state.run),
                task_queue=self.task_queue,
                task_timeout=TASK_TIMEOUT,
                static_summary=visibility.summary(state),
                memo={VERSION_MEMO: WORKFLOW_VERSION},
            )
            self._unstuck.add(state.run)

    async def fail_over(self, run: str) -> None:
        """Have the activities that died with an earlier service retried now, not after their heartbeat timeout."""
        description = (await self.with_run(run, lambda handle: handle.describe())).raw_description
        client = self._client.result()
        for pending in description.pending_activities:
            if pending.HasField("last_started_time") and pending.last_worker_identity != self.identity:
                activity = client.get_async_activity_handle(
                    workflow_id=workflow_id(run), run_id=None, activity_id=pending.activity_id
                )
                with suppress(RPCError):
                    await activity.fail(ApplicationError("The service was restarted."))
