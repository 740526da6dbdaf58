"""A team as it is rehearsed: its agents follow the outcomes that were given, and its commands are only pretended.

Outcomes go by a step's id. Inside a called team that is such as `build/dev`, and it holds for every item.
"""

from collections.abc import Mapping
from itertools import chain

from teamrun.agents.scripted import SAMPLE_ITEMS, way_out
from teamrun.domain.errors import BadInputError
from teamrun.domain.flags import Flags, spell
from teamrun.domain.graph import Graph
from teamrun.domain.routing import tested_flags
from teamrun.domain.run.commands import Attempt
from teamrun.domain.team import AgentStep, CommandStep, Node, Team, TeamStep, WaitStep, WorkStep, teams_within
from teamrun.domain.team_parts import Check, OnEnd, ScriptedOutcome

Outcomes = Mapping[str, list[Flags]]


def refuse_unknown(team: Team, given: Outcomes) -> None:
    nodes = [(place + node.id, node) for place, part in teams_within(team) for node in part.nodes]
    judges = [f"{name}/judge" for name, node in nodes if isinstance(node, TeamStep) and node.judge]
    steps = [name for name, node in nodes if isinstance(node, WorkStep | WaitStep)] + judges
    tested = tested_flags([edge for _, part in teams_within(team) for edge in part.edges])
    of_checks = [node.own_check.flag for _, node in nodes if isinstance(node, WorkStep) and node.own_check]
    known = list(dict.fromkeys([*tested, *of_checks, *[Attempt.FLAG] * bool(judges)]))
    if unknown := [step for step in given if step not in steps]:
        raise BadInputError(f"There is no step {unknown[0]} to give an outcome. The steps are: {', '.join(steps)}.")
    if unknown := [name for flags in chain(*given.values()) for name in flags if name not in known]:
        raise BadInputError(f"Nothing in the team tests {unknown[0]}. It tests: {', '.join(known) or 'no flag'}.")


def _pretended(check: Check, outcomes: list[Flags], first: str = "") -> Check:
    """It exits as each cycle's outcome says. The check of the final files has the cycle 0, and passes."""
    codes = [0, *(int(spell(flags.get(check.flag, True)) == "false") for flags in outcomes)]
    cases = "".join(f"{cycle}) exit {code};; " for cycle, code in enumerate(codes[:-1]))
    command = f"case $TEAMRUN_CYCLE in {cases}*) exit {codes[-1]};; esac" if any(codes) else "true"
    return Check(command=first + command, flag=check.flag, advisory=check.advisory)


def _agent(step: AgentStep, given: list[Flags], *, run_checks: bool) -> AgentStep:
    script, check = [ScriptedOutcome(flags=flags or None) for flags in given] or step.script, step.own_check
    said = [outcome.flags or {} for outcome in script]
    if check and (not run_checks or any(check.flag in flags for flags in said)):
        check = _pretended(check, said)
    return step.model_copy(update={"script": script, "check": check, "env": step.env if run_checks else {}})


def _command(step: CommandStep, given: list[Flags], *, run_checks: bool) -> CommandStep:
    """It prints lines, for a step that takes them as items."""
    if not (check := step.own_check or (given and Check(command=":"))) or (run_checks and not given):
        return step
    lines = "".join(f"echo {line}; " for line in SAMPLE_ITEMS)
    return step.model_copy(update={"run": _pretended(check, given, lines), "env": {}})


def stand_in(team: Team, given: Outcomes, *, run_checks: bool, place: str = "") -> Team:
    """Without all that would wait for a person or reach beyond the copy of the project."""

    def played(node: Node) -> Node:
        name = place + node.id
        if isinstance(node, AgentStep):
            return _agent(node, given.get(name, []), run_checks=run_checks)
        if isinstance(node, CommandStep):
            return _command(node, given.get(name, []), run_checks=run_checks)
        if not isinstance(node, TeamStep):
            return node
        inner = {
            "team": stand_in(node.called, given, run_checks=run_checks, place=f"{name}/"),
            "judge": node.judge and _agent(node.judge, given.get(f"{name}/judge", []), run_checks=run_checks),
            "check": _pretended(node.merge_check, []) if node.merge_check and not run_checks else node.check,
        }
        return node.model_copy(update={**inner, "review": False})

    harmless = {"budget": None, "on_end": OnEnd.WAIT, "block_unchanged_loops": False}
    return team.model_copy(update={"nodes": list(map(played, team.nodes)), **harmless})


def answers(team: Team, given: Outcomes) -> dict[str, list[Flags]]:
    """A wait step with no outcome takes the shortest way to an end, but overrules no flag that an outcome sets."""
    scripts = (node.script for node in team.every_node() if isinstance(node, AgentStep))
    decided = {
        name for flags in chain((each.flags or {} for each in chain(*scripts)), *given.values()) for name in flags
    }
    return {
        place + step.id: [{name: value for name, value in way_out(Graph(part), step).items() if name not in decided}]
        for place, part in teams_within(team)
        for step in part.nodes
        if isinstance(step, WaitStep)
    } | dict(given)
