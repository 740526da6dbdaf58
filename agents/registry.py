"""The providers that teamrun knows."""

from collections.abc import Mapping

from teamrun.agents.claude import Claude
from teamrun.agents.codex import Codex
from teamrun.agents.provider import Provider
from teamrun.agents.scripted import Scripted
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.settings import Settings

REAL_PROVIDERS: tuple[Provider, ...] = (Claude(), Codex())
PROVIDERS: dict[str, Provider] = {provider.name: provider for provider in (*REAL_PROVIDERS, Scripted())}


def capabilities(env: Mapping[str, str]) -> dict[str, Capabilities]:
    return {name: provider.capabilities(env) for name, provider in PROVIDERS.items()}


def default_provider(settings: Settings, env: Mapping[str, str]) -> str | None:
    return settings.provider or next((provider.name for provider in REAL_PROVIDERS if provider.installed(env)), None)
