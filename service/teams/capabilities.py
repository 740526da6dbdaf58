"""What a team can be, for an agent that builds one. Every part is read from the code that enforces it."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamrun.domain import routing, team, templating
from teamrun.domain.model import lean_schema
from teamrun.domain.run.flow import parallel
from teamrun.domain.settings import Settings
from teamrun.domain.team import NODE_TYPES, AgentStep, Node, Team, keys_of
from teamrun.domain.team_edits import Data
from teamrun.domain.validation.findings import Code, Severity
from teamrun.domain.validation.parallel import check_fan_outs
from teamrun.service.agents.providers import list_providers
from teamrun.store.team_folders import TEMPLATES
from teamrun.store.teams import TeamLibrary
from teamrun.store.teams.values import as_written


def _example(library: TeamLibrary, template: Path) -> Data:
    def without_instructions(node: Node) -> Node:
        return node.model_copy(update={"instructions": ""}) if isinstance(node, AgentStep) else node

    return as_written(library.find(str(template), TEMPLATES).require().mapped(without_instructions))


def describe_capabilities(library: TeamLibrary, settings: Settings, env: Mapping[str, str]) -> dict[str, Any]:
    rules = (routing.matches, routing.route, routing.specificity, check_fan_outs, parallel.merge)
    return {
        "nodeKinds": {kind: list(keys_of(node)) for kind, node in NODE_TYPES.items()},
        "routing": [inspect.getdoc(rule) for rule in rules],
        "validation": {f"{level}s": [code for code in Code if code.severity is level] for level in Severity},
        "limits": {name.removeprefix("MAX_").lower(): n for name, n in vars(team).items() if name.startswith("MAX_")},
        "placeholders": [f"{{{{{name}}}}}" for name in (*templating.NAMES, "inputs.NAME")],
        "providers": [each.model_dump(exclude={"install_hint"}) for each in list_providers(settings, env)],
        "schema": lean_schema(Team),
        "examples": [_example(library, template) for template in sorted(TEMPLATES.glob("*.yaml"))],
    }
