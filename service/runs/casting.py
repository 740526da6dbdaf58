"""Which CLI, model and effort each step gets: the start's choice, or else the team's, or else the settings'."""

from collections.abc import Mapping

from teamrun.agents.registry import NATIVE
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.errors import BadInputError
from teamrun.domain.launch import Launch
from teamrun.domain.settings import Settings
from teamrun.domain.suggestions import suggest
from teamrun.domain.team import AgentStep, Item, Node, Team, TeamStep


def _with_provider(step: AgentStep, launch: Launch, default: str | None, settings: Settings) -> AgentStep:
    provider = launch.provider or step.provider or default
    if not provider:
        hints = " or ".join(f"`{each.install_hint()}`" for each in NATIVE)
        raise BadInputError(
            f"No agent CLI is on PATH. Install one: {hints}. `teamrun doctor` lists more. `teamrun demo` needs none."
        )
    restore = settings.restore_conversations if step.restore_conversation is None else step.restore_conversation
    # A model, an effort or a login means nothing to another CLI.
    foreign = dict.fromkeys(("account", "model", "effort")) if provider != (step.provider or default) else {}
    foreign |= {"fallback": None} if launch.provider else {}
    chosen = launch.model_dump(include={"model", "effort"}, exclude_none=True)
    return step.model_copy(update={"provider": provider, "restore_conversation": restore, **foreign, **chosen})


def _with_model(item: Item, launch: Launch) -> Item:
    if launch.provider and item.provider not in {None, launch.provider}:
        return item.model_copy(update={"provider": None, "model": None})
    return item.model_copy(update={"model": None}) if launch.model else item


def _require_fit(team: Team, launch: Launch, known: Mapping[str, Capabilities]) -> None:
    """A fallback keeps its own model and effort, so its CLI does not count."""
    alone = team.mapped(
        lambda node: node.model_copy(update={"fallback": None}) if isinstance(node, AgentStep) else node
    )
    clis = [known[name] for name in dict.fromkeys(step.provider or "" for step in alone.players())]
    if launch.model and len(clis) > 1:
        raise BadInputError(
            f"A model belongs to one CLI, and {team.name} uses {' and '.join(cli.title for cli in clis)}. "
            "Choose one provider for every step too, or name the models in the team."
        )
    for cli in clis:
        if launch.effort and launch.effort not in cli.efforts:
            remedy = suggest(launch.effort, cli.efforts) if cli.efforts else "Leave the effort out."
            raise BadInputError(f"{cli.title} has no effort {launch.effort!r}. {remedy}")


def cast(
    team: Team, launch: Launch, known: Mapping[str, Capabilities], default: str | None, settings: Settings
) -> Team:
    def as_launched(node: Node) -> Node:
        if isinstance(node, AgentStep):
            return _with_provider(node, launch, default, settings)
        if isinstance(node, TeamStep) and isinstance(node.each, list):
            return node.model_copy(update={"each": [_with_model(item, launch) for item in node.each]})
        return node

    team = team.mapped(as_launched)
    _require_fit(team, launch, known)
    return team
