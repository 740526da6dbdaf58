"""Teams and their checks, as a person reads them."""

import shlex
from typing import TYPE_CHECKING, Any

from teamrun.cli.output import say, table
from teamrun.cli.runs.rendering import local_time

if TYPE_CHECKING:
    from teamrun.domain.team import Node, Team, TeamStep
    from teamrun.service.teams.views import Fill, ListedTeam, TeamListing
    from teamrun.store.teams import TeamFile

DESCRIPTION_SHOWN = 120


def show_listing(listing: "TeamListing", *, recent: bool) -> None:
    teams = listing.teams
    if recent:
        rows = [[team.id, team.scope, team.name, _last_use(team), _about(team)] for team in teams]
        table(["ID", "SCOPE", "NAME", "LAST USED", "ABOUT"], rows)
    else:
        table(["ID", "SCOPE", "NAME", "ABOUT"], [[team.id, team.scope, team.name, _about(team)] for team in teams])
    _say_near_limits(listing.fill)


def show_team(file: "TeamFile", team: "Team") -> None:
    from teamrun.domain.team import teams_within
    from teamrun.domain.team_parts import NodeKind

    say(f"{team.name} ({file.scope}, {team.mode} mode, at most {team.max_cycles} cycles per step)", "bold")
    say("\n".join(filter(None, [team.description, str(file.path)])) + "\n")
    if team.inputs:
        rows = [
            [name, "(required)" if i.default is None else i.default, i.description] for name, i in team.inputs.items()
        ]
        table(["INPUT", "DEFAULT", "ABOUT"], rows)
        say("")
    parts = list(teams_within(team))
    nodes = [(place + node.id, node) for place, part in parts for node in part.nodes]
    table(["STEP", "KIND", "ROLE", "WITH"], [[name, node.kind, node.role or "", _traits(node)] for name, node in nodes])
    say("")
    edges = [[place + edge.source, place + edge.target, edge.condition] for place, part in parts for edge in part.edges]
    table(["FROM", "TO", "WHEN"], edges)
    for node in team.every_node():
        if text := node.instructions if node.kind is NodeKind.AGENT else node.kind is NodeKind.WAIT and node.question:
            say(f"\n{node.title}", "bold")
            say(text.rstrip())
    _say_findings(file)


def show_verdict(file: "TeamFile") -> None:
    _say_findings(file)
    counts = f"{_count(len(file.errors), 'error')}, {_count(len(file.warnings), 'warning')}"
    say(f"{file.slug}: {counts}.", "red" if file.errors else "green")


def show_size(fills: list["Fill"], most_steps: int, per_item: dict[str, int]) -> None:
    _say_near_limits(fills)
    more = "".join(f", and {count} more for each item of {step}," for step, count in per_item.items()).replace(
        ",,", ","
    )
    say(f"A run takes at most {_count(most_steps, 'agent step')}{more} unless you add cycles.")


def show_trials(trials: list[dict[str, Any]]) -> None:
    if not trials:
        say("There is no set-up or check command to try.")
        return
    from teamrun.domain.allowances import askable

    rows = [
        [t["step"], t["outcome"], f"{t['seconds']:.1f} s", f"{t['longestSilenceSeconds']:.1f} s", t["command"]]
        for t in trials
    ]
    table(["STEP", "OUTCOME", "TOOK", "LONGEST SILENCE", "COMMAND"], rows)
    for trial in trials:
        if trial["outcome"] != "passed" and trial["tail"]:
            say(f"\nLast output of {trial['step']}:", "bold")
            say(trial["tail"].rstrip())
        if names := askable((each["kind"], each["what"]) for each in trial["refusals"]):
            say(
                f"The sandbox refused {trial['step']} something. To allow it: teamrun allow {shlex.join(names)}",
                "yellow",
            )


def _last_use(team: "ListedTeam") -> str:
    return local_time(team.last_used.isoformat(), "%Y-%m-%d %H:%M") if team.last_used else "never"


def _about(team: "ListedTeam") -> str:
    if team.hidden:
        return "(hidden by the team of the same id above)"
    if team.errors:
        return f"({_count(team.errors, 'error')}: see `teamrun teams check {team.id}`)"
    return team.description[:DESCRIPTION_SHOWN]


def _traits(node: "Node") -> str:
    from teamrun.domain.team import AgentStep, CommandStep, TeamStep, WaitStep

    phase = node.phase and f"phase {node.phase}"
    if isinstance(node, TeamStep):
        return ", ".join(filter(None, [*_call_traits(node), phase]))
    if isinstance(node, CommandStep):
        return ", ".join(
            filter(None, [f"`{node.own_check.command}`" if node.own_check else "the project's check", phase])
        )
    if not isinstance(node, AgentStep):
        return ", ".join(filter(None, [phase, "yes or no" if isinstance(node, WaitStep) and node.approval else None]))
    traits = [
        node.provider,
        node.model,
        node.effort and f"{node.effort} effort",
        node.account and f"account {node.account}",
        node.fallback and f"fallback {node.fallback.provider}",
        node.read_only and "read-only",
        phase,
        node.own_worktree and "own checkout",
        node.worktree and f"worktree {node.worktree}",
        node.verify_in_browser and "browser",
        node.handoff == "manual" and "manual hand-off",
        *(f"skill {skill}" for skill in node.skills),
        node.check and (f"check `{node.own_check.command}`" if node.own_check else "the project's check"),
    ]
    return ", ".join(str(trait) for trait in traits if trait)


def _call_traits(step: "TeamStep") -> list[str]:
    team = f"the team {step.team}" if isinstance(step.team, str) else "a team of its own"
    if step.each is None:
        return [team]
    items = f"each item from {step.each}" if isinstance(step.each, str) else _count(len(step.each), "item")
    return [f"{team} for {items}", f"{step.parallel} at a time", f"keeps {step.keep}", "list reviewed" * step.review]


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def _say_findings(file: "TeamFile") -> None:
    for finding in file.findings:
        say(finding.describe(file.path), "red" if finding.severity == "error" else "yellow")


def _say_near_limits(fills: list["Fill"]) -> None:
    for fill in fills:
        if fill.near:
            say(f"There are {fill.count} {fill.what}; the limit is {fill.limit}.", "yellow")
