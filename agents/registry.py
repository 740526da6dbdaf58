"""The providers that teamrun knows, and those that the user describes."""

from collections.abc import Mapping

from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.claude import Claude
from teamrun.agents.clis import custom
from teamrun.agents.clis.aider import AIDER
from teamrun.agents.clis.copilot import COPILOT
from teamrun.agents.clis.gemini import GEMINI
from teamrun.agents.clis.grok import GROK
from teamrun.agents.clis.kimi import KIMI
from teamrun.agents.clis.opencode import OPENCODE
from teamrun.agents.clis.qwen import QWEN
from teamrun.agents.clis.unverified import UNVERIFIED
from teamrun.agents.clis.vibe import VIBE
from teamrun.agents.codex import Codex
from teamrun.agents.provider import Provider
from teamrun.agents.scripted import Scripted
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.settings import Settings

NATIVE: tuple[Provider, ...] = (Claude(), Codex())
VERIFIED: tuple[Provider, ...] = (*NATIVE, OPENCODE, COPILOT, GEMINI, GROK, VIBE, KIMI, QWEN, AIDER)


class _Providers(dict[str, Provider]):
    def __missing__(self, name: str) -> Provider:
        """Any other name is the user's. Its console is a bridge, which can be talked to without the settings."""
        return Bridged(name=name, title=name, command=(name,), install="")


PROVIDERS = _Providers({provider.name: provider for provider in (*VERIFIED, *UNVERIFIED, Scripted())})


def providers(settings: Settings) -> dict[str, Provider]:
    """What can be launched. The user's description of a CLI replaces ours."""
    known = [each for each in PROVIDERS.values() if isinstance(each, Bridged)]
    own = {name: custom.from_settings(name, cli, known) for name, cli in settings.providers.items()}
    return _Providers(PROVIDERS | own)


def capabilities(settings: Settings, env: Mapping[str, str]) -> dict[str, Capabilities]:
    return {name: provider.capabilities(env) for name, provider in providers(settings).items()}


def default_provider(settings: Settings, env: Mapping[str, str]) -> str | None:
    """The provider of steps that name none: the user's choice, or the first verified CLI on PATH."""
    return settings.provider or next((provider.name for provider in VERIFIED if provider.installed(env)), None)
