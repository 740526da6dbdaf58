"""All that can be found wrong before a run starts. It needs no service, so a bad start starts nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.environment import inherited_environment, step_environment
from teamrun.activities.github.drafts import remote_for
from teamrun.agents import browser, programs, trust
from teamrun.agents.registry import capabilities, default_provider, providers
from teamrun.domain.checks import project_check
from teamrun.domain.errors import BadInputError
from teamrun.domain.graph import Graph
from teamrun.domain.inputs import resolve, variables
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.launch import Launch, Plan
from teamrun.domain.phases import only_phase
from teamrun.domain.settings import Settings
from teamrun.domain.team import AgentStep, CommandStep, Keep, Node, StartNode, Team, TeamStep, WorkStep
from teamrun.domain.team_parts import Check, OnEnd
from teamrun.domain.validation import check_team
from teamrun.domain.validation.findings import Code, Severity
from teamrun.service.runs.casting import cast
from teamrun.service.runs.sandboxing import start_notes
from teamrun.service.usage.budget_support import check_budget
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER, find_project
from teamrun.store.settings import load_settings
from teamrun.store.skills import copies_for_run, find_skill
from teamrun.store.teams.calls import resolve_calls
from teamrun.store.teams.conventions import read_conventions
from teamrun.store.teams.file import Scope
from teamrun.store.teams.library import TeamLibrary

NO_CHECK = (
    "This project has no check, so nothing measures the agents' work and the run will end unchecked. "
    'Run `teamrun init`, or put `check = "your test command"` in .teamrun/settings.toml.'
)


@dataclass(frozen=True)
class Preflight:
    project: Path
    team: str
    """How to find the same team again from anywhere in the project."""
    file: Path
    plan: Plan
    settings: KeptSettings
    compacting: list[str]
    warnings: list[str]

    def plan_for(self, home: Home, run: str) -> Plan:
        return self.plan.model_copy(update={"skills": copies_for_run(home, run, self.plan.skills)})


def _without_orders(team: Team, launch: Launch) -> list[str]:
    graph = Graph(team)
    first = (graph.nodes[edge.target] for edge in graph.leaving(graph.of_kind(StartNode)[0].id))
    return [
        f"The run has no task, and step {step.id} has no instructions, so its agent is told nothing to do."
        for step in first
        if isinstance(step, AgentStep) and not (launch.task.strip() or step.instructions.strip() or step.script)
    ]


def _asks_for_check(node: Node) -> bool:
    merges = isinstance(node, TeamStep) and node.splits and node.keep is not Keep.NONE
    return isinstance(node, WorkStep | TeamStep) and node.check is True and (merges or isinstance(node, WorkStep))


def _project_check(team: Team, launch: Launch, settings: Settings) -> tuple[Check | None, list[str]]:
    """With a warning if the team asks for one, and there is none."""
    check = project_check(settings.check, launch.check)
    missed = not check and launch.check is None and any(map(_asks_for_check, team.every_node()))
    return check, [NO_CHECK] * missed


def _subfolder_note(launch: Launch, team_file: Path, project: Path) -> str:
    """Agents work at the top of the repository, so they are told of the package that the run is meant for."""
    teams = team_file.resolve().parent
    package = teams.parent.parent if teams.parts[-2:] == (PROJECT_FOLDER, "teams") else None
    for folder in filter(None, [package, Path(launch.folder).resolve()]):
        if project.resolve() in folder.parents:
            return f"This run is about the folder {folder.relative_to(project.resolve())}/ of the repository."
    return ""


def _require_variables(team: Team, env: Mapping[str, str], settings: Settings, inherited: Mapping[str, str]) -> None:
    for command in team.every_node():
        if isinstance(command, CommandStep):
            step_environment(env, command, settings, inherited)


def clear(home: Home, launch: Launch, env: Mapping[str, str]) -> Preflight:
    project = find_project(Path(launch.folder))
    loaded = load_settings(home, project)
    kept = KeptSettings.of(loaded, str(project), launch)
    settings = kept.over(loaded)
    known, default = capabilities(settings, env), default_provider(settings, env)
    for name in filter(None, [launch.provider, default]):
        if name not in known:
            raise BadInputError(f'There is no provider "{name}". Use one of: {", ".join(known)}.')
    library = TeamLibrary(home, project, known, default)
    file = library.find(launch.team, Path(launch.folder))
    team = only_phase(file.require(), launch.phase) if launch.phase else file.require()
    if team.needs_task and not (launch.task.strip() or launch.issue):
        raise BadInputError(f'{team.name} needs a task. Say what it is to do: teamrun run {file.slug} "your task".')
    inputs = resolve(team, launch.inputs)
    team = resolve_calls(library, file, Path(launch.folder), team)
    team = cast(team, launch, known, default, settings)
    check, warnings = _project_check(team, launch, settings)
    team = team.with_project_check(check)
    steps = team.players()
    warnings += [each.message for each in check_team(team, known, default) if each.severity is Severity.WARNING]
    warnings += [each.message for each in file.warnings if file.phased and each.code is Code.NO_EFFECT]
    warnings += _without_orders(team, launch)
    warnings += check_budget(team, team.budget, env)
    team = team.model_copy(update={"on_end": launch.on_end or team.on_end})
    if team.on_end is not OnEnd.WAIT:
        remote_for(project, env)
    inherited = inherited_environment(env, "", project, project) | variables(inputs)
    _require_variables(team, env, settings, inherited)
    unlike = {
        (each.provider, each.account, str(each.env), each.verify_in_browser, each.read_only): each for each in steps
    }
    repository, needed = git.layout(project).repository, {name for step in steps for name in step.env}
    for step in unlike.values():
        provider, step_env = providers(settings)[step.provider or ""], step_environment(env, step, settings, inherited)
        title = known[provider.name].title
        if not provider.installed(step_env):
            remedy = f"Install it with {provider.install_hint()}, or pick another with --provider."
            raise BadInputError(f"Step {step.id} needs {title}, which is not on PATH. {remedy}")
        if problem := provider.why_unusable(programs.outside(project, step_env)):
            raise BadInputError(f"Step {step.id} cannot run. {problem}")
        if step.verify_in_browser:
            if not known[provider.name].takes_mcp:
                remedy = "Pick another provider, or turn verifyInBrowser off."
                raise BadInputError(f"Step {step.id} verifies in a browser, and {title} takes no MCP server. {remedy}")
            browser.server(step_env, project, project)
        warnings += (
            each for each in provider.warnings(step_env, repository) if not (launch.trust and trust.is_warning(each))
        )
        needed.update(provider.footprint(step_env, repository).login_variables(step_env))
    warnings += [] if launch.no_sandbox else start_notes(settings, env, needed)
    skills = {name: str(find_skill(home, project, name)) for step in steps for name in step.skills}
    conventions = "\n\n".join(
        filter(None, [_subfolder_note(launch, file.path, project), read_conventions(team, project)])
    )
    called = (node.called for node in team.every_node() if isinstance(node, TeamStep))
    plan = Plan(team=team, slug=file.slug, check=check, inputs=inputs, conventions=conventions, skills=skills)
    plan.called_conventions = {each.conventions: read_conventions(each, project) for each in called if each.conventions}
    return Preflight(
        project=project,
        team=str(file.path) if file.scope is Scope.FILE else file.slug,
        file=file.path,
        plan=plan,
        settings=kept,
        compacting=[name for name, can in known.items() if can.compacts],
        warnings=list(dict.fromkeys(warnings)),
    )
