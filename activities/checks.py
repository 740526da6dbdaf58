"""Running a check or a set-up command through the host."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

from teamrun.activities import git, ref_watch
from teamrun.activities.copies import given_to
from teamrun.activities.environment import (
    confined_environment,
    find_secrets,
    inherited_environment,
    step_environment,
    withheld_variables,
)
from teamrun.activities.git.ignored_work import changed_ignored_files
from teamrun.activities.git.routes import require_no_way_back
from teamrun.activities.known_secrets import with_earlier_secrets
from teamrun.activities.refusals import missed_variables, report
from teamrun.activities.resources import Executing, Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.sandbox.runs import policy_for
from teamrun.activities.unowned import for_closed_run
from teamrun.domain.addresses import as_name
from teamrun.domain.checks import CheckResult, Executed, setup_check
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.inputs import variables
from teamrun.domain.run.commands import Command, RunCheck
from teamrun.domain.run.results import Checked
from teamrun.domain.run.state import digest
from teamrun.domain.settings import Settings
from teamrun.domain.team import CommandStep, WorkStep
from teamrun.domain.team_parts import MAX_PROSE, Check
from teamrun.domain.text import printable
from teamrun.host import client as host
from teamrun.host.log_files import last_words, read_tail
from teamrun.host.messages import Execute
from teamrun.store import environments

MAX_LIST_BYTES = 200_000


def _variables(resources: Resources, run: str, step: WorkStep | None) -> dict[str, str]:
    state = resources.state(run)
    if step and "/" in step.id:
        return given_to(resources, run, resources.plan(run, state.revision), step.id).variables
    return variables(state.inputs)


def environment(resources: Resources, run: str, step: WorkStep | None, workspace: Path) -> dict[str, str]:
    if not workspace.is_dir():
        raise git.WorkspaceMissingError(workspace)
    project, ports = resources.project(run), resources.workspaces.ports(run, str(workspace))
    shell = environments.load(resources.home, run)
    inherited = inherited_environment(shell, run, project, workspace, ports) | _variables(resources, run, step)
    return step_environment(shell, step, resources.settings(run), inherited)


def secrets(resources: Resources, run: str, revision: int | None = None) -> list[str]:
    """Those of every step, since all of a run's processes inherit the one shell's variables."""
    if revision is None:
        revision = resources.state(run).revision
    team = resources.plan(run, revision).team
    steps: list[WorkStep] = [*team.players(), *(each for each in team.every_node() if isinstance(each, CommandStep))]
    try:
        settings = resources.settings(run)
    except BadInputError:  # a half-edited file must not refuse a completion, unless it holds a step's secrets
        if any(step.account for step in steps):
            raise
        settings = Settings()
    return with_earlier_secrets(resources, run, find_secrets(environments.load(resources.home, run), steps, settings))


async def _execute(resources: Resources, command: Command, check: Check, root: Path, log: Path) -> Executed:
    """A check has its step's environment; a set-up command has none of a step's."""
    revision = command.revision if isinstance(command, RunCheck) else None
    step = (
        resources.plan(command.run, command.revision).work_step(command.step) if isinstance(command, RunCheck) else None
    )
    hidden = secrets(resources, command.run, revision)
    unconfined = isinstance(command, RunCheck) and resources.settings(command.run).sandbox.unconfined_checks
    policy = None if unconfined else await asyncio.to_thread(policy_for, resources, command.run, root)
    if policy and step:  # an account's login is for its CLI alone
        step = step.model_copy(update={"account": None})
    env = whole = environment(resources, command.run, step, root)
    if policy:
        withheld = withheld_variables(environments.load(resources.home, command.run), resources.settings(command.run))
        env = confined_environment(whole, withheld, step)
    where = {"run": command.run, "key": command.key, "cwd": str(root), "log": str(log)}
    request = Execute(**where, check=check, env=env, secrets=hidden, sandbox=policy)
    if isinstance(command, RunCheck):
        request.env["TEAMRUN_CYCLE"] = str(command.cycle)
        request.output = str(_output_beside(log)) if command.lists else None
    purpose = "Run" if isinstance(step, CommandStep) else "Check" if isinstance(command, RunCheck) else "Set-up"
    resources.executing[log] = Executing(command.run, command.key, purpose, check.command, log, datetime.now(UTC))
    try:
        executed = await (for_closed_run if environments.is_lent(command.run) else host.execute)(request)
    finally:
        resources.executing.pop(log, None)
    report(executed.refusals)
    if policy and not executed.passed:
        report(missed_variables(whole.keys() - env.keys(), log))
    return executed


def _output_beside(log: Path) -> Path:
    return log.with_suffix(".out")


def printed_lines(log: Path) -> list[str]:
    """Of the standard output of a command that lists items."""
    if not _output_beside(log).exists():
        raise TeamrunError(
            f"The output that belongs to {log} was not kept. Run its step again with `teamrun loop-back`."
        )
    if len(output := read_tail(_output_beside(log), MAX_LIST_BYTES + 1)) > MAX_LIST_BYTES:
        raise TeamrunError(
            f"The command printed over {MAX_LIST_BYTES:,} bytes, too much for a list of items. "
            f"Have it print one short line for each item, and the rest to standard error. Its log is {log}."
        )
    text = printable(output.decode("utf-8-sig", errors="replace").replace("\0", "\n"))  # as `find -print0` ends a line
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if any(len(line) > MAX_PROSE for line in lines):
        raise TeamrunError(
            f"The command printed a line of over {MAX_PROSE:,} characters, too long for an item. "
            f"Have it print one short line for each item. Its log is {log}."
        )
    return lines


@command_activity
async def run_check(resources: Resources, command: RunCheck) -> Checked:
    root = Path(command.root)
    await asyncio.to_thread(require_no_way_back, root)
    log = resources.home.check_logs(command.run) / f"{as_name(command.step)}-{command.cycle}-{command.key}.log"
    before = await asyncio.to_thread(git.snapshot, root)
    await ref_watch.begin(resources, command.run, who := f"the check of {command.step}", root)
    executed = await _execute(resources, command, command.check, root, log)
    await ref_watch.end(resources, command.run, who)
    snapshot = await asyncio.to_thread(git.snapshot, root)
    written = [change.path for change in await asyncio.to_thread(git.changes, root, before, snapshot)]
    check = CheckResult(
        command=command.check.command,
        advisory=command.check.advisory,
        executed=executed,
        tree=snapshot.tree,
        wrote=digest(str(written)) if written else "",
        log=str(log),
    )
    if executed.passed:
        began = baseline.taken_at if (baseline := resources.state(command.run).baseline) else 0
        check.ignored = await asyncio.to_thread(changed_ignored_files, snapshot, began, before.taken_at)
    if command.lists and executed.passed:
        printed_lines(log)  # so that it is this step which stalls on too long a list
    return Checked(check=check, snapshot=snapshot)


class SetUpError(TeamrunError):
    def __init__(self, command: str, executed: Executed, root: Path, log: Path) -> None:
        super().__init__(
            f"The set-up command `{command}` {executed.outcome} in {root} (log: {log}).\n{last_words(log, 1500)}"
        )
        self.command, self.executed, self.log = command, executed, log


def set_up_mark(resources: Resources, run: str, root: Path) -> Path:
    """It exists once the set-up command has succeeded there."""
    return resources.home.run_scratch(run) / f"set-up-{digest(str(root))}"


async def set_up(resources: Resources, command: Command, root: Path, *, fresh: bool) -> None:
    """Run the project's set-up command in a worktree, until it has once succeeded there."""
    done = set_up_mark(resources, command.run, root)
    setup = resources.settings(command.run).setup
    if fresh:
        done.unlink(missing_ok=True)
    if not setup or done.exists():
        return
    log = resources.home.check_logs(command.run) / f"setup-{command.key}.log"
    async with resources.setting_up:
        executed = await _execute(resources, command, setup_check(setup), root, log)
    if not executed.passed:
        raise SetUpError(setup, executed, root, log)
    done.parent.mkdir(parents=True, exist_ok=True)
    done.touch()
