"""Keeps secrets out of what is recorded. A mask is as long as its secret, so columns and length limits hold."""

from collections.abc import Sequence
from typing import Any, TypeVar

Value = TypeVar("Value")


def mask(value: Value, secrets: Sequence[str]) -> Value:
    """Text, bytes, or JSON with texts in it. Secrets come longest first, in case one holds another."""
    masked: Any = value
    if isinstance(value, dict):
        masked = {key: mask(item, secrets) for key, item in value.items()}
    elif isinstance(value, list):
        masked = [mask(item, secrets) for item in value]
    elif isinstance(value, str):
        for secret in secrets:
            masked = masked.replace(secret, "*" * len(secret))
    elif isinstance(value, bytes):
        for encoded in (secret.encode() for secret in secrets):
            masked = masked.replace(encoded, b"*" * len(encoded))
    return masked  # type: ignore[no-any-return]
