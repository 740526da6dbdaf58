"""Gives git the sandbox: a run's policy for its hooks, and the project's latest for filters and merge drivers.

What steps leave in a project outlasts their run and the service, so each project's exposure is kept on disk.
"""

import os
import threading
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
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.model import Model
from teamrun.domain.run.state import digest
from teamrun.domain.sandbox import Additions, Grants, Policy
from teamrun.domain.settings import Settings
from teamrun.store import environments
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.settings import load_settings

_noting = threading.Lock()


class _Record(Model):
    project: str
    run: str | None = None
    """The last that was confined. None once only unconfined runs work there."""
    git_folder: str = ""
    checkouts: list[str] = []
    grants: Grants = Grants()


def is_confined(resources: Resources, run: str) -> bool:
    """A closed run is, if it was and today's settings still want a sandbox."""
    kept = resources.documents.find(run, KeptSettings)
    return (not kept or is_wanted(kept.settings)) and is_wanted(resources.settings(run))


def committer_for(resources: Resources, run: str, env: Mapping[str, str], secrets: Sequence[str]) -> git.Committer:
    """`env` is the user's whole environment."""
    if not is_confined(resources, run):
        return git.Committer(env, secrets=secrets)
    note_run(resources, run)
    project, settings = resources.project(run), resources.settings(run)

    @contextmanager
    def confine(command: Sequence[str], checkout: Path, additions: Additions) -> Iterator[exposure.Confined]:
        policy = policy_of(resources.home, env, checkout, grants_in(settings), additions=additions)
        given = _environment(env, settings, project, checkout)
        with confined(resources.home, policy) as sandbox:
            yield exposure.Confined(*sandbox.command(command, given), refusals=lambda: sandbox.refusals)
            refusals.report(sandbox.refusals)

    return git.Committer(env, confine, secrets)


def _environment(shell: Mapping[str, str], settings: Settings, project: Path, checkout: Path) -> dict[str, str]:
    is_turned = shell.get("TEAMRUN_WORKTREE") == str(checkout)
    env = shell if is_turned else git.workspace_environment(shell, project, checkout)
    return confined_environment(env, withheld_variables(env, settings), None)


def may_move_to(resources: Resources, run: str, checkout: Path) -> bool:
    """Its later steps may write there, so a confined run moves only within what it has been given."""
    state, sandbox = resources.state(run), resources.settings(run).sandbox
    worktrees = (state.worktree, *(result.worktree for result in state.results.values()))
    own = {state.workspace, state.baseline and state.baseline.root, *(each.path for each in worktrees if each)}
    allowed = (Path(folder).expanduser().resolve() for folder in sandbox.folders)
    return not is_confined(resources, run) or str(checkout) in own or any(map(checkout.is_relative_to, allowed))


def note_run(resources: Resources, run: str, workspace: Path | None = None) -> None:
    """Before any of its steps works in `workspace`."""
    project = resources.project(run)
    with _noting:
        file, record = _file(resources.home, project), _Record(project=str(project))
        earlier = _Record.model_validate_json(file.read_bytes()) if file.exists() else record
        if is_confined(resources, run):
            record = _with_run(resources, run, earlier, workspace)
        elif earlier.run and any(is_confined(resources, other) for other in _open_runs(resources, project)):
            return
        if record != earlier or not file.exists():
            write_atomically(file, record.model_dump_json())
        _declare(resources.home, record)


def _open_runs(resources: Resources, project: Path) -> list[str]:
    return [run.id for run in resources.runs.open() if resources.project(run.id) == project]


def _with_run(resources: Resources, run: str, earlier: _Record, workspace: Path | None) -> _Record:
    source, settings = locate(earlier.project), resources.settings(run)
    checkouts = {earlier.project, *earlier.checkouts, str(worktrees_of(source, settings.worktree_folder))}
    checkouts |= {str(workspace)} if workspace and not any(map(workspace.is_relative_to, checkouts)) else set()
    # Only a person's start says anew which repository is the project's.
    is_settled = earlier.git_folder and resources.state(run).baseline
    return _Record(
        project=earlier.project,
        run=run,
        git_folder=earlier.git_folder if is_settled else str(source.common_folder),
        checkouts=sorted(checkouts),
        grants=grants_in(settings),
    )


def recall_projects(resources: Resources) -> None:
    """When the service starts, before it runs git. A run that 0.2 started has no record yet."""
    for file in _folder(resources.home).glob("*.json"):
        record = _Record.model_validate_json(file.read_bytes())
        if Path(record.project).is_dir() or _open_runs(resources, Path(record.project)):
            _declare(resources.home, record)
        else:
            file.unlink()
    for run in resources.runs.open():
        with suppress(TeamrunError):  # the run stalls on that by itself
            if is_confined(resources, run.id) and not _file(resources.home, resources.project(run.id)).exists():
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
    top = min(filter(root.is_relative_to, map(Path, record.checkouts)), default=root)
    checkout = top / root.relative_to(top).parts[0] if top.name.endswith(WORKTREES) else top
    policy, env = _for_drivers(home, record.model_dump_json(), checkout)
    with confined(home, policy) as sandbox:
        yield exposure.Confined(*sandbox.command(command, env))


@lru_cache(maxsize=64)
def _for_drivers(home: Home, stored: str, checkout: Path) -> tuple[Policy, dict[str, str]]:
    record, shell = _Record.model_validate_json(stored), dict(os.environ)
    with suppress(FileNotFoundError):  # the run has closed
        shell = environments.load(home, record.run or "")
    env = _environment(shell, load_settings(home, None), Path(record.project), checkout)
    return policy_of(home, shell, checkout, record.grants), env
