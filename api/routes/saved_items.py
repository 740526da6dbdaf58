"""Routes about skills, saved prompts and saved agents. They run in a thread, as they read and write files."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from fastapi import APIRouter

from teamrun.api.dependencies import InProject, TheService
from teamrun.api.routes.teams import Library
from teamrun.domain.model import Model
from teamrun.domain.team import AgentStep
from teamrun.store.saved_agents import SavedAgent, read_agent, write_agent
from teamrun.store.saved_items import Kind, Place, SavedItem, SavedItems
from teamrun.store.skill_renames import follow_rename

router = APIRouter(prefix="/api/library", tags=["library"])
Texts = Literal["skills", "prompts"]


class Named(Model):
    name: str
    scope: Place


class _Save(Named):
    was: Named | None = None
    """Where the item has been kept so far. It is renamed or moved from there."""
    base_revision: str | None = None
    """The revision that was edited. Left out: the item is new."""


class TextSave(_Save):
    text: str


class SavedText(SavedItem):
    left_behind: list[str]
    """The teams and saved agents that still load a renamed skill by its old name."""


class AgentSave(_Save):
    step: AgentStep
    """The step to save as an agent. Its id is not kept."""


def _save(items: SavedItems, save: _Save, edit: Callable[[str], str]) -> SavedItem:
    if (was := save.was) and (was.name, was.scope) != (save.name, save.scope):
        items.move(was.name, was.scope, save.name, save.scope, save.base_revision)
    return items.save(save.name, save.scope, save.base_revision, edit)


@router.get("/agents")
def list_agents(service: TheService, project: InProject) -> list[SavedAgent]:
    return [read_agent(item) for item in SavedItems(service.resources.home, project, Kind.AGENTS).items()]


@router.put("/agents")
def save_agent(service: TheService, project: InProject, save: AgentSave) -> SavedAgent:
    items = SavedItems(service.resources.home, project, Kind.AGENTS)
    return read_agent(_save(items, save, partial(write_agent, save.step)))


@router.get("/{kind}")
def list_texts(service: TheService, project: InProject, kind: Texts) -> list[SavedItem]:
    return SavedItems(service.resources.home, project, Kind(kind)).items()


@router.put("/{kind}")
def save_text(service: TheService, project: InProject, teams: Library, kind: Texts, save: TextSave) -> SavedText:
    """A skill's new name also goes into the project's teams and saved agents, and a global skill's into the global."""
    home, was, left = service.resources.home, save.was, []
    items = SavedItems(home, project, Kind(kind))
    saved = _save(items, save, lambda _: save.text)
    if kind == "skills" and was and was.name != save.name:
        # The project's steps never loaded a global skill that the project's own hides.
        scopes = set() if was.name in items.paths("project") else {"project"}
        scopes |= {"global"} if was.scope == save.scope == "global" else set()
        left = follow_rename(teams, SavedItems(home, project, Kind.AGENTS), was.name, save.name, scopes)
    return SavedText(**dict(saved), left_behind=left)


@router.get("/{kind}/{scope}/{name}")
def show_item(service: TheService, project: InProject, kind: Kind, scope: Place, name: str) -> SavedItem:
    return SavedItems(service.resources.home, project, kind).find(name, scope)


@router.delete("/{kind}/{scope}/{name}")
def delete_item(service: TheService, project: InProject, kind: Kind, scope: Place, name: str) -> SavedItem:
    return SavedItems(service.resources.home, project, kind).delete(name, scope)
