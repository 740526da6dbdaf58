"""A sandbox's rules, and what may widen them."""

from teamrun.domain.model import Model


class Policy(Model):
    """Paths are whole and hold no link. What no list names can be read and not written."""

    writable: list[str] = []
    unwritable: list[str] = []
    """Even inside what is writable. On Linux, only those that exist at the start."""
    reserved: list[str] = []
    """Unwritable folders that are made if they are missing, and removed again if they stay empty."""
    forbidden: list[str] = []
    """Files that must not come to exist, where a placeholder would do harm. One that appears is removed."""
    links: dict[str, str] = {}
    """Each with its target. No mount can cover a link, so one that is replaced is put back."""
    unreadable: list[str] = []
    """Also those that are yet to be made."""
    substitutes: dict[str, str] = {}
    """Files, unreadable or not, each with the one that is seen in its place. Linux only."""
    readable: list[str] = []
    """Even inside what is unreadable, as is all that is writable."""
    layered: list[str] = []
    """Folders whose changes only the sandbox sees, and which end with it."""
    private: list[str] = []
    """Writable folders that the sandbox finds empty, and whose content ends with it. Linux only."""
    hosts: list[str] = []
    """Each is a name, `*.name` or an address, with or without `:port`."""
    ports: list[int] = []
    """Of the machine's loopback."""
    sockets: list[str] = []
    variables: dict[str, str] = {}
    """Set for the command."""
    serves: bool = False
    """A server inside can be reached from the machine's loopback, under the same port if that is free."""


class Grants(Model):
    """What the user has allowed. A path may begin with `~/`, and `localhost:PORT` among the hosts is a port."""

    hosts: list[str] = []
    ports: list[int] = []
    sockets: list[str] = []
    folders: list[str] = []


class Additions(Model):
    """What one program needs for itself, such as an agent's CLI. Its own login is readable once it is named here."""

    writable: list[str] = []
    unwritable: list[str] = []
    readable: list[str] = []
    unreadable: list[str] = []
    forbidden: list[str] = []
    links: dict[str, str] = {}
    private: list[str] = []
    hosts: list[str] = []
    ports: list[int] = []
    variables: dict[str, str] = {}
    serves: bool = False
