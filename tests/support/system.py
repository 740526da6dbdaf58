"""The programs that the tests take from the system. Where apt can, it installs those that are missing."""

import os
import shutil
import subprocess
import sys

from tests.page.browser import find_chromium

SSHD = "/usr/sbin/sshd"
_PROGRAMS = {
    "git-crypt": "git-crypt",
    "git-lfs": "git-lfs",
    "openssh-server": SSHD,
    "openssh-client": "ssh",
    "procps": "ps",
}


def _missing(programs):
    packages = [package for package, program in programs.items() if not shutil.which(program)]
    return packages if find_chromium() else [*packages, "chromium", "fonts-dejavu-core"]


def install(programs=_PROGRAMS):
    """`programs` maps each Debian package to a program that it holds."""
    sudo = ["sudo", "--non-interactive"] * (os.geteuid() != 0)
    if (missing := _missing(programs)) and all(map(shutil.which, ["apt-get", *sudo[:1]])):
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        for arguments in (["update"], ["install", "--no-install-recommends", *missing]):
            subprocess.run([*apt, *arguments], stdout=subprocess.DEVNULL, check=False)
    if missing := _missing(programs):
        sys.exit(f"These are needed, and apt could not install them: {' '.join(missing)}. Install them.")
