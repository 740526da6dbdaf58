"""Setting a project up on a terminal: show what was found, try it, ask about what went wrong, and save."""

import os
import shlex
import textwrap
from pathlib import Path

import click
from pydantic import ValidationError

from teamrun.cli.output import paint, say
from teamrun.cli.teams.check_trial import with_trier
from teamrun.domain.allowances import AllowanceChange
from teamrun.domain.errors import BadInputError, UnavailableError
from teamrun.domain.model import Model, explain_errors
from teamrun.service.setup.detection import NOTHING_FOUND, Candidate, propose
from teamrun.service.setup.trial import Choice, SetUpTrial, save, try_candidates
from teamrun.service.teams.check_trial import Tried
from teamrun.store.home import Home
from teamrun.store.settings_edits import change_allowances

TAIL_LINES = 15


class Result(Model):
    check: str | None = None
    setup: str | None = None
    passed: bool = False
    tried: list[Tried] = []
    refused: list[str] = []
    notes: list[str] = []
    saved_in: str | None = None


def _given(check: str, setup: str) -> Candidate:
    try:
        return Candidate(check=check, setup=setup)
    except ValidationError as error:
        raise BadInputError(explain_errors(error.errors())) from None


def _ask_for(what: str, default: str) -> str:
    """Enter keeps the default, and a dash drops it."""
    typed: str = click.prompt(what, default=default, show_default=False, err=True)
    return "" if typed.strip() == "-" else typed.strip()


class Interview:
    def __init__(self, home: Home, project: Path, *, asks: bool, as_json: bool) -> None:
        self._home, self._project, self._asks, self._err = home, project, asks, as_json
        self.proposal = propose(home, project, os.environ)
        self.candidates = self.proposal.candidates
        self._notes = self.proposal.notes

    def prefer(self, check: str | None, setup: str | None) -> None:
        """What a person gives replaces what was found."""
        if check is not None:
            found = self.candidates[0].setup if self.candidates else ""
            self.candidates = [_given(check, found if setup is None else setup)]
            self._notes = [note for note in self._notes if note != NOTHING_FOUND]
        elif setup is not None:
            self.candidates = [_given(command, setup) for command in dict.fromkeys(c.check for c in self.candidates)]

    def conduct(self) -> Result:
        if self.candidates:
            best = self.candidates[0]
            self._say(f"Found in {', '.join(best.sources)}:" if best.sources else "Given:", "bold")
            self._show(best.check, best.setup)
        self._tell(self._notes)
        if not self.candidates and self._asks:
            self._edit("", "")
        if not self.candidates:
            self._say("Nothing was saved. `teamrun init --check COMMAND` takes a command of yours.", "red")
            return Result(notes=self._notes)
        while (trial := self._try()) and self._asks:
            if self._ask_about_refusals(trial) and not trial.passed:
                continue
            choice = "s" if trial.passed else self._ask_what_now()
            if choice == "s":
                break
            if choice == "q":
                self._say("Nothing was saved.")
                return self._result(trial, None)
            if choice == "e":
                self._edit(trial.choice.check, trial.choice.setup)
        return self._save(trial)

    def _say(self, text: str, style: str = "") -> None:
        say(text, style, err=self._err)

    def _tell(self, notes: list[str]) -> None:
        for note in notes:
            self._say(note, "yellow")

    def _show(self, check: str, setup: str) -> None:
        self._say(f"  Set-up  {setup or '(none)'}\n  Check   {check}")

    def _edit(self, check: str, setup: str) -> None:
        hint = " (Enter keeps it, - is none)"
        setup = _ask_for(f"Command that installs the dependencies{hint if setup else ' (Enter for none)'}", setup)
        if check := _ask_for(f"Command that runs the tests{' (Enter keeps it)' if check else ''}", check):
            self.prefer(check, setup)

    def _progress(self, news: str | Tried) -> None:
        if isinstance(news, str):
            self._say(f"$ {news}", "dim")
            return
        mark, style = ("✓", "green") if news.passed else ("✗", "red")
        self._say(f"{mark} The {news.step} {news.outcome} after {news.seconds:.1f} s", style)
        if not news.passed:
            self._say(textwrap.indent("\n".join(news.tail.splitlines()[-TAIL_LINES:]), "  "))

    def _try(self) -> SetUpTrial | None:
        """None if nothing can be tried here."""
        self._say("\nTrying in a new worktree, as a run would:", "bold")
        try:
            trial = with_trier(self._project, lambda trier: try_candidates(trier, self.candidates, self._progress))
        except UnavailableError as error:
            self._notes.append(f"Nothing was tried. {error}")
            self._tell(self._notes[-1:])
            return None
        self._tell(trial.notes)
        return trial

    def _ask_about_refusals(self, trial: SetUpTrial) -> bool:
        """Whether there were any. Each is answered for good, so a new trial gets further."""
        change = AllowanceChange()
        for offer in trial.refused:
            if offer.warning:
                self._say(offer.warning, "red")
            question = paint(f"The sandbox refused {offer.text}. Allow it for this project?", "bold")
            (change.allow if click.confirm(question, err=True) else change.ignore).append(offer.name)
        if trial.refused:
            change_allowances(self._home, self._project, change)
        answered, trial.refused = bool(trial.refused), []
        return answered

    def _ask_what_now(self) -> str:
        question = "[e]dit the commands, [t]ry again, [s]ave them as they are, or [q]uit"
        return str(
            click.prompt(question, type=click.Choice("etsq", case_sensitive=False), show_choices=False, err=True)
        )

    def _save(self, trial: SetUpTrial | None) -> Result:
        """A failing check is saved too: a run then fails, where without one it would end unchecked."""
        best = self.candidates[0]
        choice = trial.choice if trial else Choice(check=best.check, setup=best.setup)
        path = save(self._home, self._project, choice)
        self._say(f"\nSaved in {path}. Commit it, to share it.", "bold")
        self._show(choice.check, choice.setup)
        if trial and trial.refused:
            names = shlex.join(offer.name for offer in trial.refused)
            self._say(f"The sandbox refused something. To allow it: teamrun allow {names}", "yellow")
        if not (trial and trial.passed):
            self._say("These have not passed here. Mend the cause or the file, then run `teamrun init` again.", "red")
        return self._result(trial or SetUpTrial(choice=choice, tried=[]), path)

    def _result(self, trial: SetUpTrial, path: Path | None) -> Result:
        return Result(
            check=trial.choice.check,
            setup=trial.choice.setup or None,
            passed=trial.passed,
            tried=trial.tried,
            refused=[offer.name for offer in trial.refused],
            notes=[*self._notes, *trial.notes],
            saved_in=str(path) if path else None,
        )
