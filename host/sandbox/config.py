"""A policy in the words of the sandbox runtime."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from teamrun.host.sandbox import view


def _literal(paths: Iterable[str]) -> list[dict[str, object]]:
    """Otherwise a folder with brackets in its name would be read as a pattern."""
    return [{"path": path, "literal": True} for path in paths]


def allowed_domains(hosts: Iterable[str], ports: Iterable[int]) -> list[str]:
    return [*hosts, *(f"{name}:{port}" for port in ports for name in ("localhost", "127.0.0.1", "[::1]"))]


def runtime_config(policy: Mapping[str, Any], programs: Path, temporary: str) -> dict[str, Any]:
    network = {"allowedDomains": allowed_domains(policy["hosts"], policy["ports"]), "deniedDomains": []}
    writable, unwritable = [*policy["writable"], *policy["layered"]], [*policy["unwritable"], *policy["reserved"]]
    if sys.platform == "linux":
        # The view has hidden the folders. For a path that is missing, the runtime would make a placeholder.
        files = [path for path in filter(os.path.isfile, policy["unreadable"]) if path not in policy["substitutes"]]
        return {
            "network": network | {"allowAllUnixSockets": True},
            "filesystem": {
                "allowWrite": _literal([*view.TEMPORARY, *writable]),
                "denyWrite": _literal([view.RUNNERS_TEMPORARY, *filter(os.path.exists, unwritable)]),
                "denyRead": _literal(files),
            },
            "bwrapPath": str(programs / "bwrap"),
            "socatPath": str(programs / "socat"),
            "ripgrep": {"command": str(programs / "rg")},
        }
    return {
        # Seatbelt has no loopback of a sandbox's own: a command that may serve a port may reach every other.
        "network": network | {"allowLocalBinding": True, "allowUnixSockets": [temporary, *policy["sockets"]]},
        "filesystem": {
            "allowWrite": _literal([temporary, *writable]),
            "denyWrite": _literal([*unwritable, *policy["forbidden"]]),
            "denyRead": _literal(policy["unreadable"]),
            "allowRead": _literal([*policy["readable"], *writable]),
        },
        "allowPty": True,
        "enableWeakerNetworkIsolation": True,  # Go programs verify certificates through the system's trust service
    }
