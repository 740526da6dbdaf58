"""Changing a team by parts, and showing one without its prompts. Both work on the plain data of a team file."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field

from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.model import Model
from teamrun.domain.suggestions import suggest
from teamrun.domain.team_parts import MAX_CONNECTIONS, MAX_STEPS
from teamrun.domain.text import shorten

Data = dict[str, Any]
PREVIEW_LENGTH = 120
_SIZE, _PREVIEW = "instructionsSize", "instructionsPreview"


class EdgeName(Model):
    """A connection, named by its `id`, or its `from` and `to`."""

    id: str | None = None
    source: Annotated[str | None, Field(alias="from")] = None
    target: Annotated[str | None, Field(alias="to")] = None


class EdgePatch(EdgeName):
    """Names one connection, by `id` or by `from` and `to`. The other keys are set on it; null clears one."""

    model_config = ConfigDict(extra="allow")


class NodePatch(Model):
    """The other keys are set on that step; null clears one."""

    model_config = ConfigDict(extra="allow")
    id: str


class TeamEdit(Model):
    name: str | None = None
    settings: Data = {}
    """Keys of the team itself, such as description, mode, maxCycles or conventions. null clears one."""
    nodes: list[Data] | None = Field(default=None, max_length=MAX_STEPS)
    """Replaces all steps."""
    edges: list[Data] | None = Field(default=None, max_length=MAX_CONNECTIONS)
    """Replaces all connections."""
    remove_nodes: list[str] = Field(default=[], max_length=MAX_STEPS)
    """The steps to remove. Their connections go with them."""
    remove_edges: list[str | EdgeName] = Field(default=[], max_length=MAX_CONNECTIONS)
    """Ids, or pairs. A pair removes every connection between its two steps."""
    add_nodes: list[Data] = Field(default=[], max_length=MAX_STEPS)
    add_edges: list[Data] = Field(default=[], max_length=MAX_CONNECTIONS)
    node_patches: list[NodePatch] = Field(default=[], max_length=MAX_STEPS)
    edge_patches: list[EdgePatch] = Field(default=[], max_length=MAX_CONNECTIONS)


def edited(team: Data, edit: TeamEdit) -> Data:
    """Whole lists first, then removals, additions and patches. The result has yet to be checked."""
    if misplaced := edit.settings.keys() & {"nodes", "edges"}:
        raise BadInputError(f"`{min(misplaced)}` is no setting. Give it beside `settings`.")
    nodes = list(team.get("nodes", []) if edit.nodes is None else edit.nodes)
    edges = list(team.get("edges", []) if edit.edges is None else edit.edges)
    doomed = [e for name in edit.remove_edges for e in _edges_named(edges, name)]
    for step in dict.fromkeys(edit.remove_nodes):
        nodes.remove(_step_named(nodes, step))
        doomed += _touching(edges, step)
    nodes, edges = nodes + edit.add_nodes, [edge for edge in edges if edge not in doomed] + edit.add_edges
    for patch in edit.node_patches:
        node = _step_named(nodes, patch.id)
        nodes[nodes.index(node)] = _patched(node, patch.model_extra or {})
    for change in edit.edge_patches:
        edge, *others = _edges_named(edges, change)
        if others:
            raise BadInputError(
                f"Several connections lead from {edge.get('from')} to {edge.get('to')}, so a patch cannot name one by "
                "that pair. Use its id, or remove the pair and add them anew."
            )
        edges[edges.index(edge)] = _patched(edge, change.model_dump(exclude_unset=True))
    _refuse_previews(nodes)
    settings = edit.settings | ({} if edit.name is None else {"name": edit.name})
    return _patched(team, settings) | {"nodes": nodes, "edges": edges}


def structure(team: Data) -> Data:
    return team | {"nodes": [_previewed(node) for node in team["nodes"]]}


def one_step(team: Data, step: str) -> Data:
    return {"node": _step_named(team["nodes"], step), "edges": _touching(team["edges"], step)}


def _previewed(node: Data) -> Data:
    text = node.get("instructions")
    preview = {_SIZE: len(text), _PREVIEW: shorten(text, PREVIEW_LENGTH)} if text else {}
    return {key: value for key, value in node.items() if key != "instructions"} | preview


def _refuse_previews(nodes: list[Data]) -> None:
    for node in nodes:
        if node.keys() & {_SIZE, _PREVIEW}:
            raise BadInputError(
                f"Step '{node.get('id')}' is in structure view, and saving it would lose its instructions. "
                "Change it with nodePatches, or read it whole with teams_get and `node`."
            )


def _patched(part: Data, changes: Data) -> Data:
    return {key: value for key, value in (part | changes).items() if value is not None}


def _touching(edges: list[Data], step: str) -> list[Data]:
    return [edge for edge in edges if step in (edge.get("from"), edge.get("to"))]


def _step_named(nodes: list[Data], step: str) -> Data:
    by_id = {str(node.get("id")): node for node in nodes}
    if step not in by_id:
        raise NotFoundError(f"The team has no step {step!r}. {suggest(step, by_id)}")
    return by_id[step]


def _edges_named(edges: list[Data], name: str | EdgeName) -> list[Data]:
    name = EdgeName(id=name) if isinstance(name, str) else name
    if name.id is None and not (name.source and name.target):
        raise BadInputError("Name a connection by its `id`, or by both `from` and `to`.")
    wanted = {"from": name.source, "to": name.target} if name.id is None else {"id": name.id}
    if found := [edge for edge in edges if all(edge.get(key) == value for key, value in wanted.items())]:
        return found
    label = f"from {name.source} to {name.target}" if name.id is None else f"with the id {name.id!r}"
    raise NotFoundError(f"The team has no connection {label}. teams_get lists them.")
