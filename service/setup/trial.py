"""Trying candidates as a run would meet them: in a new worktree, and in the sandbox."""

import asyncio
import math
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import Field, JsonValue, computed_field

from teamrun.activities import git
from teamrun.activities.git.text import some_of
from teamrun.domain import allowances
from teamrun.domain.checks import project_check, setup_check
from teamrun.domain.model import Model
from teamrun.domain.team import AgentStep
from teamrun.domain.team_parts import MAX_CHECK_SECONDS, Check
from teamrun.service.setup.detection import Commands
from teamrun.service.setup.toolchains import is_script
from teamrun.service.teams.check_trial import Tried, Trier
from teamrun.store.home import Home
from teamrun.store.settings import load_settings, project_settings
from teamrun.store.settings_edits import change_settings

SILENCE_MARGIN = 3
"""A check may be silent for this many times as long as it was in its trial: runs share the machine."""
_NOT_STARTED = {126, 127}
"""The shell's exit codes for a program that it cannot run."""
_DEPENDENCIES = ("node_modules", ".venv")


class Choice(Commands):
    longest_silence_seconds: float = Field(default=0, ge=0, le=MAX_CHECK_SECONDS)
    """Of the check, in its trial."""


class Offer(Model):
    name: str
    """As `allow` takes it."""
    text: str
    warning: str


class SetUpTrial(Model):
    choice: Choice
    """The first candidate that passed and hides no red tests, or else the best that got furthest."""
    tried: list[Tried]
    """Its set-up, and its check if the set-up passed."""
    refused: list[Offer] = []
    """What the sandbox refused it, and you have not answered."""
    notes: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return bool(self.tried) and self.tried[-1].passed


Progress = Callable[[str | Tried], None]
"""Is told each command as it starts, and then its result."""


def _offers(trier: Trier, tried: Sequence[Tried]) -> list[Offer]:
    names = allowances.askable((refusal.kind, refusal.what) for each in tried for refusal in each.refusals)
    return [
        Offer(name=name, text=allowances.in_words(name), warning=allowances.warning(name))
        for name in names
        if not trier.allowances.answers(name)
    ]


def _notes(project: Path, checkout: Path, written: list[str]) -> list[str]:
    notes = []
    if written:
        notes.append(
            f"These commands write files that git does not ignore, and that would count as each run's work: "
            f"{some_of(written, 5)}. Add them to .gitignore."
        )
    if lacking := [name for name in _DEPENDENCIES if (checkout / name).exists() and not (project / name).exists()]:
        notes.append(
            f"Your checkout has no {' or '.join(lacking)}, and the set-up runs only in worktrees. "
            "Run it once yourself before a run works in the checkout."
        )
    return notes


async def _try_one(trier: Trier, commands: Commands, progress: Progress) -> SetUpTrial:
    steps = [(None, setup_check(commands.setup))] if commands.setup.strip() else []
    tried: list[Tried] = []
    async with trier.checkout() as checkout:
        before = await asyncio.to_thread(git.snapshot, checkout)
        # The check gets a set-up's patience with silence, so that its own can be measured.
        for step, check in (*steps, (AgentStep(id="check"), setup_check(commands.check))):
            progress(check.command)
            tried.append(await trier.attempt(step, check, checkout))
            progress(tried[-1])
            if not tried[-1].passed:
                break
        after = await asyncio.to_thread(git.snapshot, checkout)
        changes = await asyncio.to_thread(git.changes, checkout, before, after)
        notes = _notes(trier.project, checkout, [change.path for change in changes])
    silence = tried[-1].longest_silence_seconds if tried[-1].passed else 0
    choice = Choice(check=commands.check, setup=commands.setup.strip(), longest_silence_seconds=silence)
    return SetUpTrial(choice=choice, tried=tried, refused=_offers(trier, tried), notes=notes)


def _would_hide(trial: SetUpTrial, other: SetUpTrial) -> bool:
    """Whether the pass of `other` leaves this trial's red tests unexplained, as it may not run them at all."""
    last = trial.tried[-1]
    is_red = last.command == trial.choice.check and last.exit_code not in _NOT_STARTED
    return is_red and last.command != other.choice.check and (is_script(last.command) or is_script(other.choice.check))


async def try_candidates(
    trier: Trier, candidates: Sequence[Commands], progress: Progress = lambda _: None
) -> SetUpTrial:
    """Until one passes. One that failed on a refusal is not passed over: the next might test less."""
    failed: list[SetUpTrial] = []
    for commands in candidates:
        if any(trial.tried[-1].command == commands.setup for trial in failed):
            continue
        trial = await _try_one(trier, commands, progress)
        if trial.passed and (red := next((each for each in failed if _would_hide(each, trial)), None)):
            red.notes.append(
                f"`{commands.check}` passes, but may not run the tests that fail in `{red.choice.check}`. "
                f"If it is the right check: `teamrun init --check {shlex.quote(commands.check)}`."
            )
            return red
        if trial.passed:
            trial.notes[:0] = [f"`{each.tried[-1].command}` was tried first, and failed." for each in failed]
            return trial
        if trial.refused:
            return trial
        failed.append(trial)
    return next((trial for trial in failed if trial.tried[-1].command == trial.choice.check), failed[0])


def save(home: Home, project: Path, choice: Choice) -> Path:
    """Returns the settings file. A check that is written as a table keeps its other keys."""
    written = load_settings(home, project).check
    check = project_check(written) or Check(command=choice.check)
    keys: dict[str, JsonValue] = {"command": choice.check}
    if (silence := choice.longest_silence_seconds * SILENCE_MARGIN) > check.silence_seconds:
        keys["silenceSeconds"] = min(math.ceil(silence / 60) * 60, MAX_CHECK_SECONDS)
    setting: JsonValue = keys if isinstance(written, Check) or len(keys) > 1 else choice.check
    change_settings(home, project, "project", {"setup": choice.setup.strip() or None, "check": setting})
    return project_settings(home, project) or home.settings
