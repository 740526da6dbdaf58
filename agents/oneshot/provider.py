"""The description of a CLI that takes one prompt, prints its reply and exits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from teamrun.agents import bubblewrap, sandbox_access, state_reports
from teamrun.agents.bridge.config import BridgeConfig
from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.provider import ErrorCause, Launch, LaunchRequest
from teamrun.domain.settings import Permissions, ToolAccess


class OneShotConfig(BridgeConfig):
    sandbox_prefix: list[str]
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
    state: Callable[[Mapping[str, str]], list[Path]] | None = None
    """The CLI's own folders. Where they are known, it is confined to them and the workspace."""

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        found = super().warnings(env, repository)
        if not (self.state and bubblewrap.find(env)):
            remedy = bubblewrap.REMEDY if self.state else 'With permissions = "ask" you approve each of its turns'
            found.append(f"{self.title} cannot ask you for permission, and is not kept inside the workspace. {remedy}.")
        return found

    def launch(self, request: LaunchRequest) -> Launch:
        writable = None
        if self.state and request.permissions is not Permissions.FULL:
            for folder in (state := self.state(request.env)):
                folder.mkdir(parents=True, exist_ok=True)
            temporary = Path(request.env.get("TMPDIR") or "/tmp")  # noqa: S108 - only made writable
            writable = [temporary, request.workspace, *request.git_folders, request.scratch, *state]
            writable += sandbox_access.user_folders(request)
        config = OneShotConfig(
            **self._common_config(request),
            argv=[*self.command, *self.arguments(request)],
            sandbox_prefix=bubblewrap.prefix(request, only_writable=writable),
            new_conversation=list(self.new_conversation),
        )
        return self._bridge("teamrun.agents.oneshot", config, request)

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        """An exit code does not say whether the model's API was to blame."""
        return state_reports.classify_error(report, "", otherwise="cli-error")
