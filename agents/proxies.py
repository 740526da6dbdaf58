"""Keeps the team tools, and with them the agent's token, away from a proxy that a CLI's own settings name."""

from collections.abc import Mapping

_PROXY_VARIABLES = {"http_proxy", "https_proxy", "all_proxy"}


def loopback_exemption(env: Mapping[str, object]) -> dict[str, str]:
    """The variables to add, if there is a proxy. Hosts that are exempt already stay so."""
    if _PROXY_VARIABLES.isdisjoint(map(str.lower, env)):
        return {}
    exempt = {name: str(env.get(name) or env.get(name.swapcase()) or "") for name in ("NO_PROXY", "no_proxy")}
    return {
        name: hosts if {"*", "127.0.0.1"} & set(hosts.split(",")) else f"{hosts},127.0.0.1".lstrip(",")
        for name, hosts in exempt.items()
    }
