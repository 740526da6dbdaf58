"""Web push: a notice, encrypted for one browser, posted to that browser's push service."""

import asyncio
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Annotated, Self
from urllib.parse import urlsplit

import http_ece
import httpx2
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid
from pydantic import ConfigDict, Field, model_validator

from teamrun.domain.errors import UnavailableError
from teamrun.domain.model import Model
from teamrun.store.history.notices import NumberedNotice
from teamrun.store.keys import Keys

PATIENCE_SECONDS = 15
KEPT_SECONDS = 24 * 3600
SIGNED_SECONDS = 12 * 3600
AUTH_BYTES = 16
_NO_CONTACT = "mailto:teamrun@example.com"
_ENDPOINT = r"^(https://[a-zA-Z0-9.-]+|http://127\.0\.0\.1)(:[0-9]{1,5})?/[!-~]*$"
_threads = ThreadPoolExecutor(32, "push")
"""Pushes have threads of their own, so that a slow push service holds up no hand-off."""

_Base64 = Annotated[str, Field(max_length=200, pattern=r"^[A-Za-z0-9_-]+=*$")]


class GoneError(Exception):
    """The receiver no longer exists."""


class SubscriptionKeys(Model):
    p256dh: _Base64 = Field(alias="p256dh")
    auth: _Base64

    @model_validator(mode="after")
    def _usable(self) -> Self:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decode(self.p256dh))
        if len(_decode(self.auth)) != AUTH_BYTES:
            raise ValueError(f"`auth` must be {AUTH_BYTES} bytes")
        return self


class Subscription(Model):
    """A browser's PushSubscription, as JSON."""

    model_config = ConfigDict(extra="ignore")
    endpoint: str = Field(max_length=4000, pattern=_ENDPOINT)
    keys: SubscriptionKeys


def _decode(text: str) -> bytes:
    return urlsafe_b64decode(text + "==")


def _signing_key(keys: Keys) -> ec.EllipticCurvePrivateKey:
    secret = int.from_bytes(keys.derive("web push")) >> 1  # below the curve's order
    return ec.derive_private_key(secret, ec.SECP256R1())


def public_key(keys: Keys) -> str:
    """The `applicationServerKey` that a browser subscribes with."""
    point = _signing_key(keys).public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return urlsafe_b64encode(point).decode().rstrip("=")


def _post(keys: Keys, subscription: Subscription, notice: NumberedNotice, contact: str) -> None:
    body = http_ece.encrypt(
        notice.model_dump_json().encode(),
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=_decode(subscription.keys.p256dh),
        auth_secret=_decode(subscription.keys.auth),
    )
    place = urlsplit(subscription.endpoint)
    claims = {"aud": f"{place.scheme}://{place.netloc}", "sub": contact, "exp": int(time.time()) + SIGNED_SECONDS}
    headers = Vapid(_signing_key(keys), {"no-strict": True}).sign(claims)
    headers |= {"Content-Encoding": "aes128gcm", "TTL": str(KEPT_SECONDS), "Urgency": "high"}
    try:
        with (
            httpx2.Client(timeout=PATIENCE_SECONDS, trust_env=place.scheme == "https") as client,
            client.stream("POST", subscription.endpoint, content=body, headers=headers) as answer,
        ):
            status = answer.status_code
    except (httpx2.HTTPError, httpx2.InvalidURL, OverflowError, UnicodeError) as error:
        raise UnavailableError(f"{place.netloc} does not answer ({type(error).__name__}).") from None
    if status in {HTTPStatus.NOT_FOUND, HTTPStatus.GONE}:
        raise GoneError
    if not answer.is_success:
        raise UnavailableError(f"{place.netloc} answered {status}.")


async def send(keys: Keys, subscription: str, notice: NumberedNotice, contact: str | None) -> None:
    to = Subscription.model_validate_json(subscription)
    await asyncio.get_running_loop().run_in_executor(_threads, _post, keys, to, notice, contact or _NO_CONTACT)
