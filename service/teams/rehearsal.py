"""A team's run with scripted agents, in a copy of the project.

The copy and the answers lie in the run's scratch folder, so they outlast a restart and go when the run closes.
"""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from teamrun.activities.git.repository import locate
from teamrun.activities.sandbox.policies import is_wanted
from teamrun.domain.addresses import ANY_ITEM, general
from teamrun.domain.checks import project_check
from teamrun.domain.errors import TeamrunError
from teamrun.domain.inputs import GivenInputs
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.launch import Launch, TriggeredBy
from teamrun.domain.model import Model
from teamrun.domain.run.events import Answer, GivenFlags
from teamrun.domain.run.visit import Question
from teamrun.domain.settings import Settings
from teamrun.domain.team import AgentStep, Team, teams_within
from teamrun.domain.team_parts import HandoffMode
from teamrun.host.cleanup import run_to_end
from teamrun.host.sandbox.availability import why_unavailable
from teamrun.service.runs.start import Caller, run_id
from teamrun.service.service import Service
from teamrun.service.teams import stand_ins
from teamrun.service.teams.scratch_repository import commit_as_new_repository
from teamrun.service.teams.unwatched_rehearsals import REHEARSAL_FOLDER
from teamrun.store.history.runs import RunDetail
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER
from teamrun.store.settings import load_settings
from teamrun.store.teams.conventions import read_conventions

Given = dict[str, list[GivenFlags]]
"""For each step, the flags of one cycle after another."""
MAX_QUESTIONS = 200
WAIT_SECONDS = 30
_GIVEN: TypeAdapter[Given] = TypeAdapter(Given)
_COPY, _TEAM, _ANSWERS = "rehearsal", "team.json", "answers.json"


class Rehearsal(Caller):
    outcomes: Given = {}
    """What each step reports, or answers, in one cycle after another. The last holds from then on."""
    inputs: GivenInputs = {}
    """One that is left out, and has no default, is given its own name."""
    run_checks: bool = False
    """Really run the checks and command steps that no outcome decides, in the copy."""
    triggered_by: TriggeredBy = TriggeredBy()


class Rehearsed(Model):
    run: RunDetail
    verdict: str | None = None
    """How the rehearsal ended, once it has. `run` is then as it stood at rest, and has been dismissed since."""


def _rehearsal_folder(home: Home, run: str) -> Path:
    return home.run_scratch(run).resolve() / REHEARSAL_FOLDER


def _copy(project: Path | None, team: Team, copy: Path, *, run_checks: bool) -> None:
    copy.mkdir(parents=True)
    if project:
        listed = locate(project).run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in {*os.fsdecode(listed).split("\0"), *(part.conventions or "" for _, part in teams_within(team))}:
            if (project / name).is_file():  # a link is copied as its file, so nothing is written through it
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(project / name, copy / name)
        if (project / PROJECT_FOLDER / "skills").is_dir():
            shutil.copytree(project / PROJECT_FOLDER / "skills", copy / PROJECT_FOLDER / "skills", dirs_exist_ok=True)
        (copy / PROJECT_FOLDER / "settings.toml").unlink(missing_ok=True)
    if not run_checks:  # the user's own set-up command would run in each item's worktree
        (copy / PROJECT_FOLDER).mkdir(exist_ok=True)
        (copy / PROJECT_FOLDER / "settings.toml").write_text('setup = ""\n')
    commit_as_new_repository(copy, "Rehearse")


def _is_confined(settings: Settings, team: Team, rehearsal: Rehearsal) -> bool:
    """Only the project's own code needs a sandbox, and a rehearsal runs even where none can be made."""
    scripts = any(outcome.run for step in team.every_node() if isinstance(step, AgentStep) for outcome in step.script)
    return (scripts or rehearsal.run_checks) and is_wanted(settings) and not why_unavailable()


def _prepare(scratch: Path, team: Team, project: Path | None, rehearsal: Rehearsal) -> None:
    given = rehearsal.outcomes
    stand_ins.refuse_unknown(team, given)
    for _, part in teams_within(team):
        if project:
            read_conventions(part, project)  # so that a refusal names the project, not its copy
    shutil.rmtree(scratch, ignore_errors=True)  # of a try that a restart cut short
    _copy(project, team, scratch / _COPY, run_checks=rehearsal.run_checks)
    played = stand_ins.stand_in(team, given, run_checks=rehearsal.run_checks)
    (scratch / _TEAM).write_text(played.model_dump_json(exclude_defaults=True))
    (scratch / _ANSWERS).write_bytes(_GIVEN.dump_json(stand_ins.answers(team, given)))


async def begin(service: Service, team: Team, project: Path | None, rehearsal: Rehearsal) -> RunDetail:
    resources, run = service.resources, run_id(rehearsal)
    scratch = _rehearsal_folder(resources.home, run)
    launch = Launch(
        team=str(scratch / _TEAM),
        folder=str(scratch / _COPY),
        task="A rehearsal",
        inputs={name: name for name, each in team.inputs.items() if each.default is None} | rehearsal.inputs,
        check="",
        provider="scripted",
        handoff=HandoffMode.AUTO,
        triggered_by=rehearsal.triggered_by,
    )
    try:
        if not resources.runs.exists(run):
            settings = await asyncio.to_thread(load_settings, resources.home, project)
            team = team.with_project_check(project_check(settings.check))
            confined = await asyncio.to_thread(_is_confined, settings, team, rehearsal)
            launch.no_sandbox, launch.allow = not confined, KeptSettings.of(settings, str(project)).allowances.allowed
            await asyncio.to_thread(_prepare, scratch, team, project, rehearsal)
        caller = Caller(id=rehearsal.id, env=await rehearsal.environment(project or Path.home()))
        return await service.starter.start(launch, caller)
    finally:
        if resources.runs.exists(run):
            service.projects.forget(launch.folder)
        else:
            await run_to_end(asyncio.to_thread(shutil.rmtree, scratch.parent, ignore_errors=True))


async def _answer(service: Service, run: RunDetail, question: Question, given: Given) -> None:
    asked = (entry for entry in service.resources.runs.timeline(run.id, tools=False) if entry.kind == "question")
    if sum(1 for _ in asked) > MAX_QUESTIONS:
        raise TeamrunError(f"It has asked {MAX_QUESTIONS} already.")
    name = general(service.resources.state(run.id).team, question.step).replace(f"{ANY_ITEM}/", "")
    answers, cycle = given.get(name) or [{}], next(step.cycle for step in run.steps if step.id == question.step)
    flags = answers[min(cycle, len(answers)) - 1]
    await service.controls.request(run.id, Answer(id=question.id, question=question.id, text="yes", flags=flags))


def _at_its_end(run: RunDetail) -> str:
    return (
        f"It reached an end, and has failed. {run.outcome_reason}" if run.outcome == "failed" else "It reached an end."
    )


async def go_on(service: Service, run: str) -> Rehearsed:
    """Waits a while for the run to rest, then answers its question or ends the rehearsal."""
    answers = _rehearsal_folder(service.resources.home, run) / _ANSWERS
    if not (answers.exists() or service.queries.detail(run).status.closed):
        raise TeamrunError(f"Run {run} is no rehearsal. Steer it as any other run.")
    with suppress(TimeoutError):
        async with asyncio.timeout(WAIT_SECONDS):
            while service.queries.detail(run).moving:
                await service.resources.feed.next(run)
    now = service.queries.detail(run)
    if now.moving or now.status.closed:
        return Rehearsed(run=now, verdict=None if now.moving else f"It was {now.status}.")
    verdict = f"It stopped ({now.stalled.reason}): {now.stalled.meaning}" if now.stalled else _at_its_end(now)
    if question := now.question:
        try:
            await _answer(service, now, question, _GIVEN.validate_json(answers.read_bytes()))
            return Rehearsed(run=service.queries.detail(run))
        except TeamrunError as refusal:
            verdict = f"It stopped at a question. {refusal} Give {question.step} an outcome."
    await service.controls.dismiss(run, "")
    return Rehearsed(run=now, verdict=verdict)
