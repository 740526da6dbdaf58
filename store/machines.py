"""The key that a home shares with other machines."""

import re
import secrets

from teamrun.domain.errors import BadInputError
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.keys import Keys

_KEY_PREFIX = "teamrun-key-"
_KEY_FILE = "shared-key"


def shared_keys(home: Home) -> Keys | None:
    return Keys(home, _KEY_FILE) if (home.private / _KEY_FILE).exists() else None


def shared_key(home: Home) -> str | None:
    """The shared key, as a person carries it to the next machine."""
    return _KEY_PREFIX + (home.private / _KEY_FILE).read_bytes().hex() if shared_keys(home) else None


def new_shared_key() -> str:
    return _KEY_PREFIX + secrets.token_hex(32)


def save_shared_key(home: Home, key: str) -> None:
    if not (found := re.fullmatch(_KEY_PREFIX + "([0-9a-f]{64})", key.strip())):
        raise BadInputError("That is no key. Copy the line that `teamrun machines key` prints on the other machine.")
    write_atomically(home.private / _KEY_FILE, bytes.fromhex(found[1]))
