"""The description of a CLI that takes one prompt, prints its reply and exits."""

from collections.abc import Mapping
from dataclasses import dataclass

from teamrun.agents import state_reports
from teamrun.agents.bridge.config import BridgeConfig
from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.provider import ErrorCause, Launch, LaunchRequest
from teamrun.domain.settings import ToolAccess


class OneShotConfig(BridgeConfig):
    new_conversation: list[str]


@dataclass(kw_only=True)
class OneShot(Bridged):
    """A CLI that is run once for each turn. Its arguments may hold `{prompt}`, `{promptFile}` and `{conversation}`.

    Without a place for the prompt, it goes to standard input. Without `{conversation}`, each prompt is preceded by the
    conversation so far.
    """

    tools: ToolAccess | None = "reply"
    new_conversation: tuple[str, ...] = ()
    """A command that prints the id of a new conversation, for a CLI that does not take one of ours."""

    def launch(self, request: LaunchRequest) -> Launch:
        config = OneShotConfig(
            **self._common_config(request),
            argv=[*self.command, *self.arguments(request)],
            new_conversation=list(self.new_conversation),
        )
        return self._bridge("teamrun.agents.oneshot", config, request)

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        """An exit code does not say whether the model's API was to blame."""
        return state_reports.classify_error(report, "", otherwise="cli-error")
