"""The transport between machines on one namespace: an exchange is a query to the other machine's `TeamRunMachine`.

Temporal hands a query to whoever polls for it and stores neither it nor its answer, so keystrokes and diffs never
enter a history. The SDK's query handlers may not wait, so this polls and answers through the service's own calls.

Whoever may use the namespace can send a query, or poll for one. So both directions are sealed with the shared key.
A call is bound to the machine that it is for, and to a session id that it issued, under which it is taken once.
"""

import asyncio
import hmac
import secrets
from contextlib import suppress
from datetime import timedelta

from temporalio.api.common.v1 import Payload, Payloads, WorkflowExecution
from temporalio.api.enums.v1 import QueryResultType
from temporalio.api.query.v1 import WorkflowQuery
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice import v1 as rpc
from temporalio.client import Client
from temporalio.service import RPCError

from teamrun.domain.errors import BadInputError
from teamrun.service.fleet.streams import UNREADABLE, Exchange, LinkDownError, Reply, StreamServer
from teamrun.service.temporal.sealing import NONCE_BYTES, Cipher
from teamrun.store.keys import Keys

MAX_SEALED_BYTES = 1_900_000
"""Temporal refuses a payload of 2 MiB."""
CALLS_PER_SESSION = 50_000
SESSION_TRIES = 3
POLLERS = 8
"""A task queue has four partitions by default, and a query can sit for seconds in one that nobody polls."""
POLL_TIMEOUT = timedelta(seconds=70)
RETRY_SECONDS = 1
_SESSION_BYTES = 16


def machine_queue(machine: str) -> str:
    """Names both the machine's workflow and the task queue on which it takes calls."""
    return f"{machine}-machine"


class SharedCipher(Cipher):
    def __init__(self, keys: Keys) -> None:
        super().__init__(keys.derive("calls"))
        self._keys = keys
        self.fingerprint = keys.derive("fingerprint").hex()[:16]

    def digest(self, content: bytes) -> str:
        """A keyed digest, which only those who have the key can compare with a content."""
        return hmac.digest(self._keys.derive("digests"), content, "sha256").hex()[:32]


def _payloads(data: bytes) -> Payloads:
    return Payloads(payloads=[Payload(metadata={"encoding": b"binary/plain"}, data=data)])


def data_of(payloads: Payloads) -> bytes:
    return b"".join(payload.data for payload in payloads.payloads)


class TemporalTransport:
    def __init__(self, client: Client, cipher: SharedCipher, machine: str) -> None:
        self.cipher = cipher
        self._client = client
        self._queue = machine_queue(machine)
        self._session = bytes(_SESSION_BYTES)

    async def __call__(self, call: Exchange) -> Reply:
        for _ in range(SESSION_TRIES):
            sealed = self.cipher.seal(self._session + call.model_dump_json().encode(), self._queue.encode())
            if len(sealed) > MAX_SEALED_BYTES:
                raise BadInputError("The request is too large to pass through Temporal. Keep it under 1 MB.")
            answer = self.cipher.open(await self._query(sealed, call.patience), sealed[:NONCE_BYTES])
            if answer is None:
                raise LinkDownError("what answers for it does not have the shared key")
            self._session, reply = answer[:_SESSION_BYTES], answer[_SESSION_BYTES:]
            if reply:
                with suppress(ValueError):
                    return Reply.model_validate_json(reply)
                raise LinkDownError(UNREADABLE)
        raise LinkDownError("two services answer in its name")

    async def _query(self, sealed: bytes, patience: float) -> bytes:
        request = rpc.QueryWorkflowRequest(
            namespace=self._client.namespace,
            execution=WorkflowExecution(workflow_id=self._queue),
            query=WorkflowQuery(query_type="exchange", query_args=_payloads(sealed)),
        )
        try:
            response = await self._client.workflow_service.query_workflow(request, timeout=timedelta(seconds=patience))
        except RPCError:
            raise LinkDownError("it is off, or one of you is cut off from Temporal") from None
        return data_of(response.query_result)


class TemporalEndpoint:
    """Takes this machine's calls."""

    def __init__(self, client: Client, machine: str, stream_server: StreamServer) -> None:
        self.cipher: SharedCipher | None = None
        self._client = client
        self._queue = machine_queue(machine)
        self._stream_server = stream_server
        self._session = secrets.token_bytes(_SESSION_BYTES)
        self._taken: set[bytes] = set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(POLLERS):
                tasks.create_task(self._poll(tasks))

    async def _poll(self, tasks: asyncio.TaskGroup) -> None:
        client = self._client
        request = rpc.PollWorkflowTaskQueueRequest(
            namespace=client.namespace, task_queue=TaskQueue(name=self._queue), identity=client.identity
        )
        while True:
            try:
                task = await client.workflow_service.poll_workflow_task_queue(request, timeout=POLL_TIMEOUT)
            except RPCError:
                await asyncio.sleep(RETRY_SECONDS)
            else:
                if task.task_token:
                    tasks.create_task(self._respond(task))

    async def _respond(self, task: rpc.PollWorkflowTaskQueueResponse) -> None:
        service, namespace = self._client.workflow_service, self._client.namespace
        with suppress(RPCError):  # the caller has given up
            if task.HasField("query"):
                answer = rpc.RespondQueryTaskCompletedRequest(
                    namespace=namespace,
                    task_token=task.task_token,
                    completed_type=QueryResultType.QUERY_RESULT_TYPE_ANSWERED,
                    query_result=_payloads(await self.take(data_of(task.query.query_args))),
                )
                await service.respond_query_task_completed(answer)
            else:  # the workflow only exists; Temporal sends the queries that waited for this task after it
                await service.respond_workflow_task_completed(
                    rpc.RespondWorkflowTaskCompletedRequest(namespace=namespace, task_token=task.task_token)
                )

    async def take(self, sealed: bytes) -> bytes:
        cipher, nonce = self.cipher, sealed[:NONCE_BYTES]
        call = cipher.open(sealed, self._queue.encode()) if cipher else None
        if not (cipher and call) or nonce in self._taken:
            return b""
        if len(self._taken) >= CALLS_PER_SESSION:
            self._session, self._taken = secrets.token_bytes(_SESSION_BYTES), set()
        reply = b""
        if call[:_SESSION_BYTES] == self._session:
            self._taken.add(nonce)
            try:
                answer = await self._stream_server.exchange(Exchange.model_validate_json(call[_SESSION_BYTES:]))
            except ValueError:
                answer = Reply(problem="it runs another version of teamrun")
            reply = answer.model_dump_json().encode()
        return cipher.seal(self._session + reply, nonce)
