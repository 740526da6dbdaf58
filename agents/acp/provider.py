"""The description of a CLI that speaks ACP."""

from collections.abc import Callable
from dataclasses import dataclass

from teamrun.agents.acp.config import AcpConfig, Counts
from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.provider import Launch, LaunchRequest


@dataclass(kw_only=True)
class Acp(Bridged):
    """An ACP agent, launched so that it asks before it writes. The bridge answers as the user's permissions say."""

    mode: Callable[[LaunchRequest], str | None] = lambda _: None
    """The session's mode."""
    model_at_launch: bool = False
    """Whether arguments or variables name the model and the effort, in place of the protocol."""
    compacts_later: str | None = None
    """A pattern for the reply which says that compaction has only begun. Its next message says that it is over."""
    connect_seconds: float | None = None
    """How long after its session opens the CLI may still ask for the team tools. None: perhaps only in a turn."""
    notice: str | None = None
    """The prefix of the CLI's own messages, as against its model's."""
    error_reply: str | None = None
    """A pattern for the reply that the CLI gives, in place of an error, when its model fails."""
    counts: Counts = "turn"

    def launch(self, request: LaunchRequest) -> Launch:
        config = AcpConfig(
            **self._common_config(request),
            argv=[*self.command, *self.arguments(request)],
            servers=dict(request.servers),
            sandbox_variables=list(request.sandbox_variables),
            readable=[request.repository, request.workspace, *request.readable],
            private=request.private,
            mode=self.mode(request),
            model=None if self.model_at_launch else request.model,
            effort=None if self.model_at_launch else request.effort,
            compaction=self.compaction,
            compacts_later=self.compacts_later,
            connect_seconds=self.connect_seconds,
            notice=self.notice,
            error_reply=self.error_reply,
            counts=self.counts,
        )
        return self._bridge("teamrun.agents.acp", config, request)
