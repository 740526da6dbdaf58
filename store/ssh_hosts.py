"""The SSH hosts that the user has added."""

import json
from contextlib import suppress

from pydantic import Field, TypeAdapter

from teamrun.domain.model import Model
from teamrun.store.files import write_atomically
from teamrun.store.home import Home


class SshHost(Model):
    host: str = Field(max_length=255, pattern=r"^[\w\[][\w.@:/%\[\]-]*$")
    """The host as for `ssh`: a name from its configuration, user@host or ssh://user@host:port."""
    name: str | None = Field(default=None, max_length=64, pattern=r"^\w[\w.-]*$")
    """What to call the machine here. Left out: the host."""
    program: str = Field(default="teamrun", min_length=1, max_length=1000)
    """Where teamrun is there, if the login shell's PATH does not have it."""


_FILE = "ssh-hosts.json"
_HOSTS = TypeAdapter(dict[str, SshHost])


def load_hosts(home: Home) -> dict[str, SshHost]:
    """The SSH hosts, by the id of their machine."""
    with suppress(FileNotFoundError):
        return _HOSTS.validate_json((home.private / _FILE).read_bytes())
    return {}


def save_hosts(home: Home, hosts: dict[str, SshHost]) -> None:
    if hosts:
        write_atomically(home.private / _FILE, json.dumps(_HOSTS.dump_python(hosts), indent=2))
    else:
        (home.private / _FILE).unlink(missing_ok=True)
