"""`teamrun init`, and the offer of it at a first run. What they do is imported only when it is needed."""

import hashlib
import os
from pathlib import Path

import click

from teamrun.cli.output import emit, json_option, say
from teamrun.cli.runs.allow import require_a_person
from teamrun.cli.runs.follow import Exit, has_terminal
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.store.files import write_atomically
from teamrun.store.home import Home
from teamrun.store.project import PROJECT_FOLDER, find_project, find_project_if_any


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and allow nothing that the sandbox refuses.")
@click.option("--check", metavar="COMMAND", help="Try this as the test command.")
@click.option("--setup", metavar="COMMAND", help='Try this as the set-up command. "" is none.')
@json_option
def init(check: str | None, setup: str | None, *, yes: bool, as_json: bool) -> None:
    """Find this project's test and set-up commands, try them, and save them."""
    require_a_person("teamrun init")
    if not (yes or has_terminal()):
        raise BadInputError("There is no terminal to ask on. Add --yes to take what is found.")
    if check is not None and not check.strip():
        raise BadInputError("--check is blank, and would always pass. Give the command that runs the tests.")
    from teamrun.cli.setup.interview import Interview

    interview = Interview(Home.from_environment(), find_project(Path.cwd()), asks=not yes, as_json=as_json)
    interview.prefer(check, setup)
    result = interview.conduct()
    emit(result.model_dump(), as_json, lambda: None)
    if not (result.passed and result.saved_in):
        click.get_current_context().exit(Exit.FAILED)
    say('Next: teamrun run build-then-verify "your task" --worktree', "dim", err=as_json)


def offer_set_up(home: Home, folder: Path) -> None:
    """Once, to a person who starts a run in a project that has tests and no settings."""
    if not has_terminal() or os.environ.get("TEAMRUN_RUN") or not (project := find_project_if_any(folder)):
        return
    declined = home.private / "declined-set-ups" / hashlib.sha256(bytes(project)).hexdigest()
    if declined.exists() or (project / PROJECT_FOLDER / "settings.toml").exists():
        return
    from teamrun.cli.setup.interview import Interview

    interview = Interview(home, project, asks=True, as_json=False)
    if interview.proposal.has_check or not interview.candidates:
        return
    say("This project has no check yet, so nothing would measure the agents' work.", "yellow")
    if not click.confirm("Find and try its test command first?", default=True, err=True):
        write_atomically(declined, "")
        say("`teamrun init` does it at any time.", "dim")
    elif not interview.conduct().saved_in and not click.confirm("Start the run without a check?", err=True):
        raise TeamrunError("Nothing was started.")
