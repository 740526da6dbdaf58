"""From who is to do the work to a team that can be started. A single agent is a team of one."""

import os
from collections.abc import Mapping
from pathlib import Path

from teamrun.agents.registry import providers
from teamrun.domain.backlog.tickets import Assignee
from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.inputs import resolve
from teamrun.domain.team import AgentStep, Edge, EndNode, Node, StartNode, Team
from teamrun.domain.team_parts import NodeKind
from teamrun.service.teams.views import open_library
from teamrun.store.home import Home
from teamrun.store.saved_agents import read_agent
from teamrun.store.saved_items import Kind, SavedItems
from teamrun.store.settings import load_settings
from teamrun.store.teams.file import Scope


def _step(home: Home, project: Path, agent: str) -> AgentStep:
    items, known = SavedItems(home, project, Kind.AGENTS), providers(load_settings(home, project))
    if saved := next((read_agent(item) for item in items.items() if item.id == agent and not item.hidden), None):
        if not saved.step:
            raise BadInputError(f'The saved agent "{agent}" has errors. {saved.problem}')
        return saved.step.model_copy(update={"id": "agent", "role": saved.step.role or agent})
    if agent in known:
        return AgentStep(id="agent", role="Agent", provider=agent)
    names = ", ".join(dict.fromkeys([*(item.id for item in items.items()), *known]))
    raise NotFoundError(f'There is no saved agent or provider "{agent}". Use one of: {names}.')


def checked(home: Home, project: Path, who: Assignee, folder: Path) -> dict[str, str | None]:
    """The fields that name the same team or agent from anywhere in the project."""
    if who.team:
        file = open_library(home, project, os.environ).find(who.team, folder)
        return {"team": str(file.path) if file.scope is Scope.FILE else file.slug, "agent": None}
    if who.agent:
        _step(home, project, who.agent)
    return {"team": None, "agent": who.agent}


def require_inputs(home: Home, project: Path, who: Assignee, given: Mapping[str, str]) -> None:
    """For work that starts with nobody there to mend it. A team with errors is refused at its start."""
    if who.agent and given:
        raise BadInputError("A single agent has no inputs. Name a team that declares them, or leave them out.")
    if who.team and (team := open_library(home, project, os.environ).find(who.team, project).team):
        resolve(team, given)


def team_of(home: Home, project: Path, who: Assignee, owner: str) -> str:
    """The assignee's team, looked up afresh for each start. `owner` names the ticket or trigger in a refusal."""
    try:
        if not who.agent:
            return str(checked(home, project, who, project)["team"])
        step = _step(home, project, who.agent)
    except NotFoundError as error:
        what = f'the agent "{who.agent}"' if who.agent else f'the team "{who.team}"'
        raise NotFoundError(f"{owner} is assigned to {what}, which is gone. {error}") from None
    nodes: list[Node] = [StartNode(id="start", kind=NodeKind.START), step, EndNode(id="end", kind=NodeKind.END)]
    edges = [Edge(source="start", target=step.id), Edge(source=step.id, target="end")]
    team = Team(name=who.agent, nodes=nodes, edges=edges)
    return str(open_library(home, project, os.environ).keep_one_off(team).path)
