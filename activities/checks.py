"""Running a check or a set-up command through the host."""

import asyncio
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.environment import find_secrets, inherited_environment, step_environment
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.domain.checks import CheckResult, Executed, setup_check
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.run.commands import Job, Result, RunCheck
from teamrun.domain.run.state import digest
from teamrun.domain.settings import Settings
from teamrun.domain.team import Check, Node
from teamrun.host import client as host
from teamrun.host.messages import Execute
from teamrun.host.tails import last_words
from teamrun.store import environments


def environment(resources: Resources, run: str, step: Node | None, workspace: Path) -> dict[str, str]:
    if not workspace.is_dir():
        raise git.WorkspaceMissingError(workspace)
    project, ports = resources.project(run), resources.workspaces.ports(run, str(workspace))
    shell = environments.load(resources.home, run)
    inherited = inherited_environment(shell, run, project, workspace, ports)
    return step_environment(shell, step, resources.settings(run), inherited)


def secrets(resources: Resources, run: str, revision: int | None = None) -> list[str]:
    """Those of every step, since all of a run's processes inherit the one shell's variables."""
    if revision is None:
        revision = resources.state(run).revision
    steps = resources.plan(run, revision).team.players()
    try:
        settings = resources.settings(run)
    except BadInputError:  # a half-edited file must not refuse a completion, unless it holds a step's secrets
        if any(step.account for step in steps):
            raise
        settings = Settings()
    return find_secrets(environments.load(resources.home, run), steps, settings)


async def _execute(resources: Resources, job: Job, check: Check, root: Path, log: Path) -> Executed:
    """A check has its step's environment; a set-up command has none of a step's."""
    revision = job.revision if isinstance(job, RunCheck) else None
    step = resources.plan(job.run, job.revision).step(job.step) if isinstance(job, RunCheck) else None
    env, hidden = environment(resources, job.run, step, root), secrets(resources, job.run, revision)
    return await host.execute(
        Execute(run=job.run, key=job.key, check=check, env=env, secrets=hidden, cwd=str(root), log=str(log))
    )


@command_activity
async def run_check(resources: Resources, order: RunCheck) -> Result:
    root = Path(order.root)
    log = resources.home.check_logs(order.run) / f"{order.step}-{order.cycle}-{order.key}.log"
    executed = await _execute(resources, order, order.check, root, log)
    snapshot = await asyncio.to_thread(git.snapshot, root)
    check = CheckResult(command=order.check.command, executed=executed, tree=snapshot.tree, log=str(log))
    return Result(check=check, snapshot=snapshot)


async def set_up(resources: Resources, job: Job, root: Path, *, fresh: bool) -> None:
    """Run the project's set-up command in a worktree, until it has once succeeded there."""
    done = resources.home.run_scratch(job.run) / f"set-up-{digest(str(root))}"
    command = resources.settings(job.run).setup
    if fresh:
        done.unlink(missing_ok=True)
    if not command or done.exists():
        return
    log = resources.home.check_logs(job.run) / f"setup-{job.key}.log"
    executed = await _execute(resources, job, setup_check(command), root, log)
    if not executed.passed:
        raise TeamrunError(
            f"The set-up command `{command}` {executed.outcome} in {root} (log: {log}).\n{last_words(log, 1500)}"
        )
    done.parent.mkdir(parents=True, exist_ok=True)
    done.touch()
