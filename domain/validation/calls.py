"""Checks of team steps: where their items come from, their options, and what they give the team that they call."""

from collections.abc import Iterator, Mapping

from teamrun.domain.capabilities import Capabilities
from teamrun.domain.errors import BadInputError
from teamrun.domain.graph import Graph
from teamrun.domain.items import checked_list
from teamrun.domain.suggestions import suggest
from teamrun.domain.team import AgentStep, Keep, Team, TeamStep, WorkStep
from teamrun.domain.team_parts import OnEnd
from teamrun.domain.validation.findings import Code, Findings, Location
from teamrun.domain.validation.naming import mention

_FOR_ITEMS = ("parallel", "keep", "judge", "check", "review")


def check_team_step(team: Team, step: TeamStep, found: Findings, providers: Mapping[str, Capabilities]) -> None:
    if isinstance(step.each, str):
        _check_lister(Graph(team), step, step.each, found)
    elif step.each:
        _check_written_items(step, found, providers)
    _check_options(step, found)
    if isinstance(step.team, Team):
        for code, message, within in faults_of_call(step):
            found.on_step(step, code, message, *within)
        for key, is_set in {"budget": step.team.budget, "onEnd": step.team.on_end is not OnEnd.WAIT}.items():
            if is_set:
                message = f"`{key}` does nothing in a called team, where the run's own holds. Move it to the top."
                found.on_step(step, Code.NO_EFFECT, message, "team", key)


def _check_lister(graph: Graph, step: TeamStep, name: str, found: Findings) -> None:
    able = [node.id for node in graph.nodes.values() if isinstance(node, WorkStep)]
    lister = mention(name)
    if name not in graph.nodes:
        message = f"`each` names no step {name!r}. {suggest(name, able)} For one item of that text, write [{name}]."
        found.on_step(step, Code.UNKNOWN_STEP, message, "each")
    elif name not in able:
        message = f"`each` names {lister}, a {graph.nodes[name].kind} step. Only an agent or a command lists items."
        found.on_step(step, Code.BAD_ITEMS, message, "each")
    elif step.id not in graph.distances(name):
        message = f"its items come from {lister}, which never runs before it. Lead from {lister} to {mention(step.id)}."
        found.on_step(step, Code.BAD_ITEMS, message, "each")


def _check_written_items(step: TeamStep, found: Findings, providers: Mapping[str, Capabilities]) -> None:
    items = step.each if isinstance(step.each, list) else []
    try:
        checked_list(step, items)
    except BadInputError as error:
        found.on_step(step, Code.BAD_ITEMS, f"its list cannot be worked through. {error}", "each")
    for position, item in enumerate(items):
        if item.provider and item.provider not in providers:
            message = f"there is no provider {item.provider!r}. {suggest(item.provider, providers)}"
            found.on_step(step, Code.UNKNOWN_PROVIDER, message, "each", position, "provider")


def _check_options(step: TeamStep, found: Findings) -> None:
    if not step.splits:
        for key in _FOR_ITEMS:
            if getattr(step, key) not in (None, TeamStep.model_fields[key].default):
                found.on_step(step, Code.NO_EFFECT, f"`{key}` is for items. Add `each`, or remove it.", key)
    elif step.judge and step.keep is not Keep.BEST:
        found.on_step(step, Code.NO_EFFECT, "only `keep: best` has a judge. Set that, or remove `judge`.", "judge")


def faults_of_call(step: TeamStep) -> Iterator[tuple[Code, str, Location]]:
    """Those that show only beside the called team. A step that lists items may give them inputs as it runs."""
    team, items = step.called, step.each if isinstance(step.each, list) else []
    givers: dict[Location, Mapping[str, str]] = {("inputs",): step.inputs}
    givers |= {("each", position, "inputs"): item.inputs for position, item in enumerate(items)}
    unknown = {name: where for where, given in givers.items() for name in given if name not in team.inputs}
    for name, where in unknown.items():
        yield Code.UNKNOWN_INPUT, f"its team has no input {name!r}. {suggest(name, team.inputs)}", (*where, name)
    for name, declared in team.inputs.items():
        by_items = step.splits and all(name in item.inputs for item in items)
        if declared.default is None and name not in step.inputs and not by_items:
            where_else = " or in each item" if step.splits else ""
            yield Code.MISSING_KEY, f"its team needs the input {name}. Give it under `inputs`{where_else}.", ("team",)
    for inner in team.every_node() if step.splits else ():
        if isinstance(inner, AgentStep) and inner.worktree:
            message = (
                f"{mention(inner.id)} keeps a worktree, whose work an item could not merge. Take its `worktree` out."
            )
            yield Code.BAD_VALUE, message, ("team",)
