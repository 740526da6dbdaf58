"""Proxies that a CLI's own settings name. They must not see the team tools, nor take the place of the sandbox's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

EXEMPT = dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost,127.0.0.1,::1")
"""As the sandbox has it."""
_PROXY_VARIABLES = {"http_proxy", "https_proxy", "all_proxy"}


def proxy_variables(env: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in env.items() if value and name.lower() in _PROXY_VARIABLES}


def bypassed_for(hosts: Sequence[str]) -> list[str]:
    """A prefix for a confined command line. It fails to reach these hosts, without a refusal from the proxy."""
    return ["/usr/bin/env", *(f"{name}={','.join([usual, *hosts])}" for name, usual in EXEMPT.items())] if hosts else []


def proxy_settings(env: Mapping[str, object]) -> dict[str, str]:
    """With the hosts that are exempt."""
    return proxy_variables(env) | {name: str(env[name]) for name in EXEMPT if name in env}


def back_to_the_sandboxs(env: Mapping[str, object]) -> dict[str, str]:
    """Settings that undo those in `env`. `filling_in` puts in the values, which are known only inside the sandbox."""
    return {name: "@NO_PROXY@" if name in EXEMPT else "@HTTPS_PROXY@" for name in proxy_settings(env)}


def filling_in(file: Path) -> list[str]:
    """A prefix for a confined command line."""
    filled = 'sed -e "s|@HTTPS_PROXY@|$HTTPS_PROXY|" -e "s|@NO_PROXY@|$NO_PROXY|" "$0"'
    return ["/bin/sh", "-c", f'text=$({filled}) && printf %s "$text" > "$0" && exec "$@"', str(file)]


def loopback_exemption(env: Mapping[str, object]) -> dict[str, str]:
    """The variables to add, if there is a proxy. Hosts that are exempt already stay so."""
    if not proxy_variables(env):
        return {}
    exempt = {name: str(env.get(name) or env.get(name.swapcase()) or "") for name in ("NO_PROXY", "no_proxy")}
    return {
        name: hosts if {"*", "127.0.0.1"} & set(hosts.split(",")) else f"{hosts},127.0.0.1".lstrip(",")
        for name, hosts in exempt.items()
    }
