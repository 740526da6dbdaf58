"""The `scripted` provider: a stand-in for an agent CLI that needs no model and no account."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamrun.agents.footprint import Folder, Footprint
from teamrun.agents.paste import paste_and_enter
from teamrun.agents.provider import Dialog, ErrorCause, HookFacts, Keystrokes, Launch, LaunchRequest
from teamrun.domain.addresses import RunGraph, every_place
from teamrun.domain.capabilities import Capabilities
from teamrun.domain.flags import Flags
from teamrun.domain.graph import Graph
from teamrun.domain.team import AgentStep, Edge, EndNode, Node, Team, TeamStep
from teamrun.domain.team_parts import NodeKind, ScriptedOutcome
from teamrun.domain.text import printable
from teamrun.host.control import own_module

NAME = "scripted"
SAMPLE_ITEMS = ("first", "second")
LOGS_VARIABLE = "TEAMRUN_SCRIPTED_LOGS"
"""Names a folder for the conversations, if they are to outlast the run."""
SCRIPT_FILE = "script.json"
"""In the agent's scratch folder: the outcomes of each step, by its address with `*` for each item."""


def way_out(graph: Graph, step: Node) -> Flags:
    """The flags of the shortest way to an end, up to the next agent."""

    def remoteness(edge: Edge) -> float:
        distances = graph.distances(edge.target, avoiding={edge.source})
        return min(distances.get(end.id, math.inf) for end in graph.of_kind(EndNode))

    flags: Flags = {}
    for _ in graph.nodes:
        ways = graph.leaving(step.id)
        edge = min(ways, key=remoteness) if ways[1:] else ways[0]
        flags = {term.flag: term.equals for term in edge.when} | flags
        if (step := graph.nodes[edge.target]).kind not in {NodeKind.JOIN, NodeKind.WAIT}:
            break
    return flags


def _items_for(graph: Graph, step: Node) -> dict[str, Any]:
    """Two, if a team step takes its items from this one."""
    takers = [each for each in graph.of_kind(TeamStep) if each.each == step.id]
    needed = (
        name
        for each in takers
        for name, known in each.called.inputs.items()
        if known.default is None and name not in each.inputs
    )
    inputs = {name: name for name in needed}
    return {"items": [{"task": task, "inputs": inputs} for task in SAMPLE_ITEMS]} if takers else {}


def script(team: Team) -> dict[str, list[dict[str, Any]]]:
    """Each step's outcomes, with nothing left to decide."""
    whole = RunGraph(team)
    return {
        step.id: [
            outcome.model_dump()
            | ({"flags": way_out(graph, step)} if outcome.flags is None else {})
            | {"report": _items_for(graph, step) | outcome.report}
            for outcome in step.script or [ScriptedOutcome()]
        ]
        for graph in map(whole.around, every_place(team))
        for step in graph.of_kind(AgentStep)
    }


class Scripted:
    name = NAME
    stash_keys = ""
    background_hook: str | None = None

    def capabilities(self, env: Mapping[str, str]) -> Capabilities:
        return Capabilities(title="Scripted agent", compacts=True)

    def installed(self, env: Mapping[str, str]) -> bool:
        return True

    def install_hint(self) -> str:
        return "It is part of teamrun."

    def why_unusable(self, env: Mapping[str, str]) -> str | None:
        return None

    def footprint(self, env: Mapping[str, str], repository: Path) -> Footprint:
        return Footprint(folders=(Folder(default="", moved_by=LOGS_VARIABLE),) if env.get(LOGS_VARIABLE) else ())

    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        return []

    def launch(self, request: LaunchRequest) -> Launch:
        arguments = [request.mcp_url, request.hook_command, str(request.scratch), request.conversation or ""]
        return Launch([*own_module("teamrun.agents.scripted_cli"), *arguments], dict(request.env))

    def submit(self, text: str) -> str:
        return paste_and_enter(printable(text))

    def compact(self) -> Keystrokes:
        return Keystrokes("/compact\r", "PostCompact")

    def read_hook(self, payload: Mapping[str, Any]) -> HookFacts:
        event = payload["event"]
        return HookFacts(
            conversation=payload["conversation"], forgot=event == "PostCompact", may_have_written=event == "PostToolUse"
        )

    def classify_dialog(self, report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
        return "permission-prompt"

    def classify_error(self, report: Mapping[str, str], screen: str) -> ErrorCause:
        return "api-error"
