"""Gives git the sandbox: a run's policy for its hooks, and the project's latest for filters and merge drivers.

What steps leave in a project outlasts their run and the service, so each project's exposure is kept on disk.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path

from teamrun.activities import git, refusals
from teamrun.activities.environment import confined_environment, withheld_variables
from teamrun.activities.git import exposure
from teamrun.activities.git.folders import worktrees_of
from teamrun.activities.git.repository import WORKTREES, locate
from teamrun.activities.resources import Resources
from teamrun.activities.sandbox.grants import grants_in
from teamrun.activities.sandbox.policies import confined, is_wanted, policy_of
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.domain.run.state import digest
from teamrun.domain.sandbox import Additions, Grants, Policy
from teamrun.domain.settings import Settings
from teamrun.store import environments
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.settings import load_settings


class _Record(Model):
    project: str
    run: str | None = None
    """The last that was confined. None once only unconfined runs work there."""
    git_folder: str = ""
    checkouts: list[str] = []
    grants: Grants = Grants()


def is_confined(resources: Resources, run: str) -> bool:
    """A closed run is, if it was and today's settings still want a sandbox."""
    return is_wanted(resources.kept_settings(run).settings) and is_wanted(resources.settings(run))


def committer_for(resources: Resources, run: str, env: Mapping[str, str], secrets: Sequence[str]) -> git.Committer:
    """`env` is the user's whole environment."""
    if not is_confined(resources, run):
        return git.Committer(env, secrets=secrets)
    note_run(resources, run)
    project, settings, baseline = resources.project(run), resources.settings(run), resources.state(run).baseline

    @contextmanager
    def confine(command: Sequence[str], checkout: Path, additions: Additions) -> Iterator[exposure.Confined]:
        policy = policy_of(resources.home, env, checkout, grants_in(settings), additions=additions)
        given = _environment(env, settings, project, checkout, baseline.head if baseline else None)
        with confined(resources.home, policy) as sandbox:
            yield exposure.Confined(*sandbox.command(command, given), refusals=lambda: sandbox.refusals)
            refusals.report(sandbox.refusals)

    return git.Committer(env, confine, secrets)


def _environment(
    shell: Mapping[str, str], settings: Settings, project: Path, checkout: Path, commit: str | None
) -> dict[str, str]:
    is_turned = shell.get("TEAMRUN_WORKTREE") == str(checkout)
    env = shell if is_turned else git.workspace_environment(shell, project, checkout)
    return confined_environment(
        env, withheld_variables(env, settings, project, settings.sandbox.variables, commit), None
    )


def note_run(resources: Resources, run: str, workspace: Path | None = None) -> None:
    """Before any of its steps works in `workspace`."""
    project, settings = resources.project(run), resources.settings(run)
    file = _file(resources.home, project)
    earlier = _Record.model_validate_json(file.read_bytes()) if file.exists() else _Record(project=str(project))
    if is_confined(resources, run):
        source = locate(project)
        checkouts = list(
            dict.fromkeys([str(project), *earlier.checkouts, str(worktrees_of(source, settings.worktree_folder))])
        )
        if workspace and not any(map(workspace.is_relative_to, checkouts)):
            checkouts.append(str(workspace))
        # Only a person's start says anew which repository is the project's.
        is_new = not (earlier.git_folder and resources.state(run).baseline)
        git_folder = str(source.common_folder) if is_new else earlier.git_folder
        record = _Record(
            project=str(project), run=run, git_folder=git_folder, checkouts=checkouts, grants=grants_in(settings)
        )
    elif earlier.run in resources.latest:
        return
    else:
        record = _Record(project=str(project))
    if record != earlier or not file.exists():
        write_atomically(file, record.model_dump_json())
    _declare(resources.home, record)


def recall_projects(resources: Resources) -> None:
    """When the service starts, before it runs git. A run that 0.2 started has no record yet."""
    for file in _folder(resources.home).glob("*.json"):
        _declare(resources.home, _Record.model_validate_json(file.read_bytes()))
    for run in resources.runs.open():
        with suppress(TeamrunError):  # the run stalls on that by itself
            if not _file(resources.home, resources.project(run.id)).exists() and is_confined(resources, run.id):
                note_run(resources, run.id)


def _folder(home: Home) -> Path:
    return home.private / "exposed"


def _file(home: Home, project: Path) -> Path:
    return _folder(home) / f"{digest(str(project))}.json"


def _declare(home: Home, record: _Record) -> None:
    project, found = Path(record.project), None
    if record.run:
        granted = (Path(folder).expanduser().resolve() for folder in record.grants.folders)
        elsewhere = tuple(folder for folder in granted if not Path.home().is_relative_to(folder))
        checkouts, confine = tuple(map(Path, record.checkouts)), partial(_confine_driver, home, record)
        found = exposure.Exposure(project, Path(record.git_folder), checkouts, elsewhere, confine)
    exposure.declare(project, found)
    # The service may have been started from a shell with the project's virtualenv active.
    os.environ["PATH"] = exposure.without_exposed(os.environ).get("PATH", os.defpath)


@contextmanager
def _confine_driver(
    home: Home, record: _Record, command: Sequence[str], root: Path, _: Additions
) -> Iterator[exposure.Confined]:
    """Under the policy of the checkout that holds `root`, which may be a repository of a step's making."""
    tops = (
        each for each in (root, *root.parents) if each.parent.name.endswith(WORKTREES) or str(each) in record.checkouts
    )
    policy, env = _for_drivers(home, record.model_dump_json(), next(tops, root))
    with confined(home, policy) as sandbox:
        yield exposure.Confined(*sandbox.command(command, env))


@lru_cache(maxsize=64)
def _for_drivers(home: Home, stored: str, checkout: Path) -> tuple[Policy, dict[str, str]]:
    record, shell = _Record.model_validate_json(stored), dict(os.environ)
    with suppress(FileNotFoundError):  # the run has closed
        shell = environments.load(home, record.run or "")
    env = _environment(shell, load_settings(home, None), Path(record.project), checkout, None)
    return policy_of(home, shell, checkout, record.grants), env
