"""The description of a CLI that takes one prompt, prints its reply and exits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from teamrun.agents import mounts, reach, symptoms
from teamrun.agents.bridge.orders import Orders
from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.provider import Launch, LaunchRequest, Trouble
from teamrun.domain.settings import Permissions, ToolAccess


class OneShotOrders(Orders):
    guard: list[str]
    new_conversation: list[str]


@dataclass(kw_only=True)
class OneShot(Bridged):
    """Its arguments may hold `{prompt}`, `{promptFile}` and `{conversation}`.

    Without a place for the prompt, it goes to standard input. Without `{conversation}`, each prompt is preceded by the
    conversation so far.
    """

    tools: ToolAccess | None = "reply"
    new_conversation: tuple[str, ...] = ()
    """A command that prints the id of a new conversation, for a CLI that does not take one of ours."""
    state: Callable[[Mapping[str, str]], list[Path]] | None = None
    """The folders that it keeps for itself. Where they are known, it is confined to them and the workspace."""

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        found = super().warnings(env, repository)
        if not (self.state and mounts.bubblewrap(env)):
            remedy = mounts.REMEDY if self.state else 'With permissions = "ask" you approve each of its turns'
            found.append(f"{self.title} cannot ask you for permission, and is not kept inside the workspace. {remedy}.")
        return found

    def launch(self, request: LaunchRequest) -> Launch:
        writable = None
        if self.state and request.permissions is not Permissions.FULL:
            for folder in (state := self.state(request.env)):
                folder.mkdir(parents=True, exist_ok=True)
            temporary = Path(request.env.get("TMPDIR") or "/tmp")  # noqa: S108 - only made writable
            writable = [temporary, request.workspace, *request.git_folders, request.scratch, *state]
            writable += reach.own_folders(request)
        orders = OneShotOrders(
            **self._orders(request),
            argv=[*self.command, *self.arguments(request)],
            guard=mounts.guard(request, only_writable=writable),
            new_conversation=list(self.new_conversation),
        )
        return self._bridge("teamrun.agents.oneshot", orders, request)

    def name_trouble(self, report: Mapping[str, str], screen: str) -> Trouble:
        """An exit code does not say whether the model's API was to blame."""
        return symptoms.trouble(report, "", otherwise="cli-error")
