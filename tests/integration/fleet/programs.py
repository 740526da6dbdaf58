"""The programs that these tests need beside teamrun: Docker Compose and socat, from conda-forge."""

from teamrun.host import conda
from tests.support import real_clis

COMPOSE = real_clis.CLIS.parent / "compose" / "bin" / "docker-compose"
SOCAT = real_clis.SANDBOX_BIN / "socat"


def install():
    if not COMPOSE.exists():
        conda.install(["docker-compose"], COMPOSE.parents[1])
