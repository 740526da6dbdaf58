"""The programs that these tests need beside teamrun: OpenSSH from Debian, and Docker Compose from conda-forge."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

from tests.support import real_clis

COMPOSE = real_clis.CLIS.parent / "compose" / "bin" / "docker-compose"
SOCAT = real_clis.SANDBOX_BIN / "socat"
SSHD = Path("/usr/sbin/sshd")


def install():
    if not COMPOSE.exists():
        asyncio.run(real_clis.install_from_conda_forge(["docker-compose"], COMPOSE.parents[1]))
    if not (SSHD.exists() and shutil.which("ssh")):
        if os.geteuid() or not shutil.which("apt-get"):
            raise SystemExit("The tests need OpenSSH. On Debian: sudo apt-get install openssh-server openssh-client")
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet=2"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", "openssh-server", "openssh-client"], check=True)
