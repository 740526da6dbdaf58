"""What the user has allowed."""

from teamrun.domain.sandbox import Grants
from teamrun.domain.settings import Settings


def grants_in(settings: Settings) -> Grants:
    sandbox = settings.sandbox
    return Grants(hosts=sandbox.hosts, ports=sandbox.ports, sockets=sandbox.sockets, folders=sandbox.folders)
