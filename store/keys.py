"""One secret per home, and the tokens and keys derived from it. Commands import this, so it stays light."""

import hmac
import secrets
from functools import cached_property

from teamrun.store.files import write_atomically
from teamrun.store.home import Home

_SEPARATOR = "~"


class Keys:
    def __init__(self, home: Home, name: str = "key") -> None:
        self._file = home.private / name

    def create(self) -> None:
        if not self._file.exists():
            write_atomically(self._file, secrets.token_bytes(32))

    @cached_property
    def _secret(self) -> bytes:
        return self._file.read_bytes()

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(errors="replace"), "sha256")

    @property
    def user_token(self) -> str:
        return self.derive("user").hex()

    @property
    def codec_token(self) -> str:
        """The token for the stock `temporal` CLI. It opens the codec and nothing else."""
        return self.derive("codec").hex()

    @property
    def monitoring_token(self) -> str:
        """The token for probes and Prometheus. It opens health and metrics, and nothing else."""
        return self.derive("monitoring").hex()

    def agent_token(self, run: str, agent: str) -> str:
        seat = f"{run}{_SEPARATOR}{agent.encode().hex()}"
        return f"{seat}{_SEPARATOR}{self.derive(f'agent {seat}').hex()}"

    def agent_of(self, token: str) -> tuple[str, str] | None:
        """The run and the agent that a token was made for."""
        seat, _, signature = token.rpartition(_SEPARATOR)
        if not same(signature, self.derive(f"agent {seat}").hex()):
            return None
        run, _, agent = seat.partition(_SEPARATOR)
        return run, bytes.fromhex(agent).decode()


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
