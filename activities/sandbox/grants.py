"""What the user has allowed."""

from teamrun.domain.sandbox import Grants
from teamrun.domain.settings import Settings


def grants_in(settings: Settings) -> Grants:
    return Grants(hosts=settings.sandbox.hosts, folders=settings.sandbox.folders)
