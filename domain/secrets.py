"""Which variables hold secrets, and which parts of their values."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from teamrun.domain.model import Model

SHORTEST_SECRET = 8
SHORTEST_BY_NAME = 16
"""Of a value that only its name marks as secret. A shorter one is often a common word, such as `postgres`."""
_SECRET_NAME = re.compile(r"(TOKEN|SECRET|PASSW(OR)?D|CREDENTIAL|WEBHOOK)S?(_|$)|KEY$|_PAT$", re.IGNORECASE)
_SWITCH_OR_COUNT = re.compile(r"\d{0,7}|true|false|yes|no|on|off", re.IGNORECASE)
_LOGIN = re.compile(r"://([^\s/:@]{0,500})(?::([^\s/]{1,2000}))?@")


def holds_secret(name: str, value: str) -> bool:
    """Wider than what is masked, since withholding a common word garbles nothing."""
    return bool(_SECRET_NAME.search(name) and not _SWITCH_OR_COUNT.fullmatch(value)) or any(passwords_in(value))


def secrets_of(name: str, value: str) -> Iterator[str]:
    if len(value) >= SHORTEST_BY_NAME and _SECRET_NAME.search(name):
        yield value
    yield from passwords_in(value)


def passwords_in(text: str) -> Iterator[str]:
    """Those in URLs. One that could be a common word counts only together with its user's name."""
    for user, password in _LOGIN.findall(text):
        if not password:
            yield from [user] if len(user) >= SHORTEST_BY_NAME and re.search(r"\d", user) else []  # a token
        elif password == user or password.startswith("$"):  # an image's default, or a placeholder
            continue
        elif len(password) >= (SHORTEST_BY_NAME if password.isalpha() else SHORTEST_SECRET):
            yield from (password, unquote(password))
        else:
            yield f"{user}:{password}@"


def in_masking_order(values: Iterable[str]) -> list[str]:
    """Longest first, a line at a time."""
    lines = {line.strip() for value in values for line in value.splitlines()}
    return sorted((line for line in lines if len(line) >= SHORTEST_SECRET), key=lambda line: (-len(line), line))


class Leak(Model):
    """Where a secret lies in the project's git objects. Only the place is recorded, never the secret."""

    place: str
    object: str
    offset: int
    length: int
    in_lfs: bool = False
    """The object is a pointer, and the offset is in the file that Git LFS keeps for it."""
