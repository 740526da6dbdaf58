"""The embedded Temporal server: its binary, its ports and its command line. It imports nothing heavy."""

import json
import os
import platform
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from teamrun.domain.errors import BadInputError, UnavailableError
from teamrun.domain.run.search_attributes import SEARCH_ATTRIBUTE_NAMES
from teamrun.host import conda
from teamrun.host.listener import LOOPBACK, reserve_port
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

VERSION = "1.7.0"
"""Pinned: the server never migrates its database."""
UI_PATH = "/temporal"
_BUILDS = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")}
_OWN_BINARY = "Or install Temporal's CLI yourself, and name it in TEAMRUN_TEMPORAL_BINARY."
_DYNAMIC_CONFIG = {
    "frontend.enableServerVersionCheck": False,
    # Its HTTP API has no login and takes requests from any web page, and nothing here needs it.
    "frontend.httpAllowedHosts": ["none.invalid"],
    # One worker serves one queue, so more partitions only add hops.
    "matching.numTaskqueueReadPartitions": 1,
    "matching.numTaskqueueWritePartitions": 1,
    "history.transferProcessorMaxPollRPS": 1000,
    "system.enableActivityEagerExecution": True,
}


@dataclass(frozen=True)
class Ports:
    grpc: int
    ui: int


def is_wanted(env: Mapping[str, str]) -> bool:
    return not any(env.get(name) for name in ("TEMPORAL_ADDRESS", "TEMPORAL_PROFILE", "TEMPORAL_CONFIG_FILE"))


def binary(home: Home, env: Mapping[str, str], *, show_progress: bool = False, fetch: bool = True) -> Path:
    """Temporal's CLI, fetched on first use. Without `fetch`, the path may not exist yet."""
    named = env.get("TEAMRUN_TEMPORAL_BINARY") or load_settings(home, None).temporal_binary
    if named or (platform.system(), platform.machine()) not in _BUILDS:
        if found := shutil.which(os.path.expanduser(named or "temporal")):  # noqa: PTH111 - may be a bare name
            return Path(found).absolute()
        if named:
            raise BadInputError(f"{named} is no program. Mend TEAMRUN_TEMPORAL_BINARY or the setting temporalBinary.")
        raise UnavailableError(
            "There is no Temporal build for this machine. Install Temporal's CLI, and put it on PATH."
        )
    prefix = platformdirs.user_cache_path("teamrun") / f"temporal-{VERSION}"
    if fetch and not (prefix / "complete").exists():
        with FileLock(prefix.with_name(f"{prefix.name}.lock")):
            if not (prefix / "complete").exists():
                _fetch(prefix, show_progress=show_progress)
                (prefix / "complete").touch()
    return prefix / "bin" / "temporal"


def _fetch(prefix: Path, *, show_progress: bool) -> None:
    try:
        conda.install([f"temporalio-cli=={VERSION}"], prefix, show_progress=show_progress)
    except UnavailableError as error:
        raise UnavailableError(f"{error} {_OWN_BINARY}") from None


def remembered_ports(home: Home) -> Ports:
    return Ports(**json.loads((home.private / "temporal-ports.json").read_bytes()))


def choose_ports(home: Home) -> Ports:
    """Last time's ports if they are free, so that what `teamrun env` printed stays true."""
    with suppress(OSError):
        last = remembered_ports(home)
        return Ports(reserve_port(last.grpc), reserve_port(last.ui))
    ports = Ports(reserve_port(), reserve_port())
    write_atomically(home.private / "temporal-ports.json", json.dumps(asdict(ports)))
    return ports


def command(home: Home, program: Path, ports: Ports, service_url: str) -> list[str]:
    database = home.private / "temporal.db"
    if database.exists() and not database.stat().st_size:  # killed while it was being created
        database.unlink()
    write_atomically(home.private / "temporal.version", VERSION)
    return [
        *(str(program), "server", "start-dev", "--db-filename", str(database), "--sqlite-pragma", "journal_mode=WAL"),
        *("--ip", LOOPBACK, "--port", str(ports.grpc), "--ui-port", str(ports.ui), "--log-level", "error"),
        *("--ui-public-path", UI_PATH, "--ui-codec-endpoint", f"{service_url}/codec"),
        *(f"--search-attribute={name}=Keyword" for name in SEARCH_ATTRIBUTE_NAMES),
        *(f"--dynamic-config-value={name}={json.dumps(value)}" for name, value in _DYNAMIC_CONFIG.items()),
    ]
