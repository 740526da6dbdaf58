"""The agent CLIs, as the user's shell and settings have them."""

from collections.abc import Mapping

from teamrun.agents.registry import default_provider, providers
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.settings import Settings


class ProviderView(Capabilities):
    name: str
    installed: bool
    install_hint: str
    default: bool
    """Whether steps that name no provider use this one."""
    accounts: list[str]


def _labelled(can: Capabilities) -> Capabilities:
    """Adds "unverified" to the title, so that no list of providers leaves it out."""
    return can if can.verified else can.model_copy(update={"title": f"{can.title} (unverified)"})


def list_providers(settings: Settings, env: Mapping[str, str]) -> list[ProviderView]:
    default = default_provider(settings, env)
    return [
        ProviderView(
            **dict(_labelled(provider.capabilities(env))),
            name=name,
            installed=provider.installed(env),
            install_hint=provider.install_hint(),
            default=name == default,
            accounts=[account for account, login in settings.accounts.items() if login.provider == name],
        )
        for name, provider in providers(settings).items()
    ]
