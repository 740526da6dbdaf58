"""The hosts of the user's package indexes and of their files. Finding them takes seconds, so they are remembered."""

import hashlib
import json
import re
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from teamrun.activities.sandbox import package_managers
from teamrun.activities.sandbox.logins import Logins
from teamrun.domain.sandbox import Policy
from teamrun.host.sandbox.launch import Sandbox
from teamrun.store.files import write_atomically
from teamrun.store.home import Home

FRESH_SECONDS = 24 * 3600
RETRY_SECONDS = 300
"""For an answer that an index was missing from."""
_VARIABLE = re.compile(r"PATH$|HOME$|XDG_CONFIG|(PIP|UV|P?NPM|YARN|CARGO|MAVEN)_|GO|NETRC$|\w+_PROXY$", re.IGNORECASE)
_IN_HOME = (
    *(".pip/pip.conf", "Library/Application Support/pip/pip.conf", "/etc/pip.conf", "/etc/uv/uv.toml", ".yarnrc"),
    *(".yarnrc.yml", ".cargo/config.toml", ".m2/settings.xml", ".gemrc"),
)
_IN_CONFIG = ("pip/pip.conf", "uv/uv.toml", "pnpm/rc", "pnpm/config.yaml", "go/env")
_asking = threading.Lock()


def _fingerprint(shell: Mapping[str, str], *, maven: bool) -> str:
    """It changes with whatever the answer usually depends on."""
    user, logins = Path(shell.get("HOME") or Path.home()), Logins(shell)
    config = Path(shell.get("XDG_CONFIG_HOME") or user / ".config")
    files = [*(user / name for name in _IN_HOME), *(config / name for name in _IN_CONFIG), logins.npmrc, logins.netrc]
    times = {}
    for file in files:
        with suppress(OSError):
            times[str(file)] = file.stat().st_mtime_ns
    variables = sorted(pair for pair in shell.items() if _VARIABLE.match(pair[0]))
    return hashlib.sha256(json.dumps([variables, times, maven]).encode()).hexdigest()[:16]


def _find(home: Home, shell: Mapping[str, str], hidden: Sequence[str], file: Path, *, maven: bool) -> None:
    from teamrun.activities.sandbox.file_hosts import Inquiry  # slow to import

    with Sandbox(Policy(unreadable=list(hidden)), home.temporary / f"sandbox-{uuid.uuid4().hex}") as sandbox:
        indexes = package_managers.ask(sandbox, shell, maven=maven)
    if indexes is None:
        return
    inquiries = [Inquiry(index, shell) for index in indexes]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(Inquiry.run, inquiries))
    hosts, whole = [host for each in inquiries for host in each.hosts], all(each.answered for each in inquiries)
    hosts += [] if whole else _remembered(file)[0]
    until = time.time() + (FRESH_SECONDS if whole else RETRY_SECONDS)
    write_atomically(file, json.dumps([sorted(set(hosts)), until]))


def _remembered(file: Path) -> tuple[list[str], float]:
    with suppress(OSError, ValueError):
        hosts, until = json.loads(file.read_bytes())
        return hosts, until
    return [], 0


def index_hosts(home: Home, shell: Mapping[str, str], hidden: Sequence[str], *, maven: bool) -> list[str]:
    """`hidden` are the folders that agents can write. Only the first call waits: an old answer is renewed behind it."""
    file = home.private / "indexes" / f"{_fingerprint(shell, maven=maven)}.json"

    def renew() -> None:
        with _asking:
            if _remembered(file)[1] < time.time():
                _find(home, shell, hidden, file, maven=maven)

    _, until = _remembered(file)
    if not until:
        renew()
    elif until < time.time() and not _asking.locked():
        threading.Thread(target=renew, daemon=True).start()
    return _remembered(file)[0]
