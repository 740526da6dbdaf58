"""Commands that look after the history: backups and pruning."""

from pathlib import Path

import click

from teamrun.cli.client import Client, shell_environment
from teamrun.cli.output import emit, json_option, say
from teamrun.host import control
from teamrun.store.home import Home


@click.group()
def backup() -> None:
    """Save teamrun's home to one file, or put it back."""


@backup.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, resolve_path=True))
@json_option
def create(file: Path | None, *, as_json: bool) -> None:
    """Save history, global teams, settings and keys to FILE, a .tar.gz. Runs may be at work meanwhile."""
    from teamrun.store import backups

    made = backups.create(Home.from_environment(), file)
    summary = f"Saved to {made.path} (runs: {made.runs}). It holds your keys, so keep it private."
    emit(made.model_dump(), as_json, lambda: say(summary))


@backup.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def restore(file: Path, *, as_json: bool) -> None:
    """Put the backup FILE in place of this home. teamrun must be stopped. What is replaced is kept."""
    from teamrun.store import backups

    home = Home.from_environment()
    if control.crashed(home) and not control.ask(home, "status"):
        control.stop(home)  # its agents may live on, and only the journal that is about to go knows them
    done = backups.restore(home, file, home.private / control.LOCK, shell_environment())
    lines = [f"Restored (runs: {done.runs})."]
    if done.paused:
        lines.append(f"Paused until you resume them: {', '.join(done.paused)}.")
    if done.replaced:
        lines.append(f"What the home held is in {done.replaced}.")
    emit(done.model_dump(), as_json, lambda: say("\n".join(lines)))


@click.command()
@click.option("--older-than", "older_than_days", metavar="DAYS", type=click.IntRange(0), default=90, show_default=True)
@click.option("--saved-work", is_flag=True, help="Also runs that hold work which a rewind or a removal saved.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def prune(*, as_json: bool, **pruning: object) -> None:
    """Remove the history of runs that closed long ago. Branches, worktrees and saved work stay."""
    pruned = Client().send("POST", "/api/prune", pruning)

    def render() -> None:
        say(f"{'Would remove' if pruning['dry_run'] else 'Removed'}: {', '.join(pruned['runs']) or 'nothing'}.")
        for run, why in pruned["kept"].items():
            say(f"Kept {run}. {why}", "yellow")

    emit(pruned, as_json, render)
