"""Sealed payloads. The embedded Temporal has no login, so only what is sealed with the home's key counts.

A sealed payload can be copied out of a history and sent again. So ours are bound to their workflow. One that the
stock CLI seals through the codec endpoint gets an id, which a run applies once, and belongs to the first workflow
that receives it. That must happen within 30 days, so that the note of who did need not be kept for ever.
"""

import copy
import json
import os
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from temporalio.api.common.v1 import Payload
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.converter import PayloadCodec, SerializationContext, WithSerializationContext
from temporalio.service import RPCError, RPCStatusCode

from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.keys import Keys
from teamrun.store.machines import shared_keys

NONCE_BYTES = 12
CLAIM_SECONDS = 30 * 24 * 3600
_OWNERS = "signal-owners"
_CLAIM_BY = "claim-by"
_ENCODING = b"binary/teamrun-sealed"
_ALL_SEAL = "sealed-namespace"
_NOTHING = Payload(metadata={"encoding": b"binary/null"})


class Cipher:
    """What is sealed begins with its nonce, and opens only for the purpose that it was sealed for."""

    def __init__(self, key: bytes) -> None:
        self._aes = AESGCM(key)

    def seal(self, content: bytes, purpose: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, content, purpose)

    def open(self, sealed: bytes, purpose: bytes) -> bytes | None:
        with suppress(InvalidTag, ValueError):
            return self._aes.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], purpose)
        return None


def all_seal(home: Home) -> bool:
    """Whether this home has ever met a namespace on which every machine seals."""
    return (home.private / _ALL_SEAL).exists()


async def heed_namespace(home: Home, client: Client) -> None:
    """Remembers that a namespace asks for sealing, as docker-compose.yml's does: anyone there could take that back."""
    try:
        found = await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
    except RPCError as error:
        if error.status is not RPCStatusCode.PERMISSION_DENIED:
            raise
        return
    if found.namespace_info.data.get("teamrun-payloads") == "sealed" and not all_seal(home):
        write_atomically(home.private / _ALL_SEAL, "")


def forget_owners(home: Home, is_gone: Callable[[str], bool]) -> None:
    """Forgets the owners of the payloads whose workflow is gone, and that no other can claim any more."""
    for link in (home.private / _OWNERS).glob("*-*"):
        if int(link.name.partition("-")[2]) < time.time() and is_gone(_workflow_at(link).decode()):
            link.unlink(missing_ok=True)


def _workflow_at(link: Path) -> bytes:
    return bytes.fromhex(str(link.readlink()))


class Sealer(PayloadCodec, WithSerializationContext):
    def __init__(self, home: Home, *, for_others: bool = False) -> None:
        """What is for another machine's run is sealed with the key that the two share."""
        self._home = home
        self._ciphers: list[Cipher] = []
        self.read_keys()
        self._cipher = self._ciphers[-1 if for_others else 0]
        self._owners = home.private / _OWNERS
        self._owners.mkdir(exist_ok=True)
        self._workflow = b""

    def read_keys(self) -> None:
        """Reads the keys again in place, so that the copies bound to workflows follow."""
        held = filter(None, [Keys(self._home), shared_keys(self._home)])
        self._ciphers[:] = [Cipher(keys.derive("payloads")) for keys in held]

    def with_context(self, context: SerializationContext) -> Self:
        bound = copy.copy(self)
        bound._workflow = (getattr(context, "workflow_id", None) or "").encode()  # noqa: SLF001 - our own copy
        return bound

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [self._seal(payload) for payload in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        """What cannot be opened becomes None. Raising would wedge the run."""
        return [self._open(payload) or _NOTHING for payload in payloads]

    async def encode_from_outside(self, payloads: Sequence[Payload]) -> list[Payload]:
        for payload in payloads:
            payload.metadata[_CLAIM_BY] = b"%d" % (time.time() + CLAIM_SECONDS)
            with suppress(ValueError):
                if isinstance(value := json.loads(payload.data), dict) and not value.get("id"):
                    payload.data = json.dumps(value | {"id": uuid.uuid4().hex}).encode()
        return await self.encode(payloads)

    def _seal(self, payload: Payload) -> Payload:
        data = self._cipher.seal(payload.SerializeToString(), self._workflow)
        return Payload(metadata={"encoding": _ENCODING, "workflow": self._workflow}, data=data)

    def _open(self, payload: Payload) -> Payload | None:
        nonce, workflow = payload.data[:NONCE_BYTES], payload.metadata.get("workflow", b"")
        for cipher in self._ciphers:
            if (opened := cipher.open(payload.data, workflow)) is not None:
                inner = Payload.FromString(opened)
                claim_by = int(inner.metadata.pop(_CLAIM_BY, None) or 0)
                is_ours = not self._workflow or self._workflow == (workflow or self._owner(nonce, claim_by))
                return inner if is_ours else None
        return None

    def _owner(self, nonce: bytes, claim_by: int) -> bytes | None:
        link = self._owners / (f"{nonce.hex()}-{claim_by}" if claim_by else nonce.hex())
        if not claim_by or time.time() <= claim_by:
            with suppress(FileExistsError):
                link.symlink_to(self._workflow.hex())
        return _workflow_at(link) if link.is_symlink() else None
