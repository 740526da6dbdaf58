"""Giving a renamed skill's new name to the steps that load it."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import TypeVar

from teamrun.domain.errors import TeamrunError
from teamrun.domain.team import AgentStep, Node
from teamrun.store.saved_agents import read_agent, write_agent
from teamrun.store.saved_items import SavedItems
from teamrun.store.teams.library import TeamLibrary

Step = TypeVar("Step", bound=Node)


def _renamed(old: str, new: str, step: Step) -> Step:
    if not (isinstance(step, AgentStep) and old in step.skills):
        return step
    names = dict.fromkeys(new if name == old else name for name in step.skills)
    return step.model_copy(update={"skills": list(names)})


def _loaders(
    teams: TeamLibrary, agents: SavedItems, old: str, new: str
) -> Iterator[tuple[str, str, Callable[[], object]]]:
    """The name and scope of each team and saved agent that loads the skill, and how to save it with the new name."""
    for file in teams.list_teams():
        if file.team and (team := file.team.mapped(partial(_renamed, old, new))) != file.team:
            yield file.name, file.scope, partial(teams.save, team, file.slug, file.scope, file.revision)
    for agent in map(read_agent, agents.items()):
        if agent.step and (step := _renamed(old, new, agent.step)) != agent.step:
            edit = partial(write_agent, step)
            yield agent.id, agent.scope, partial(agents.save, agent.id, agent.scope, agent.revision, edit)


def follow_rename(teams: TeamLibrary, agents: SavedItems, old: str, new: str, scopes: Collection[str]) -> list[str]:
    """Edits the teams and saved agents of those scopes. Returns the names of all that still load the old name."""
    left = []
    for name, scope, save in _loaders(teams, agents, old, new):
        if scope not in scopes:
            left.append(name)
            continue
        try:
            save()
        except TeamrunError:  # it has errors, or was changed just now
            left.append(name)
    return left
