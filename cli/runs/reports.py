"""Commands for what comes of a run."""

import click

from teamrun.cli.client import Client, run_path
from teamrun.cli.output import emit, json_option, say


@click.command()
@click.argument("run")
@json_option
def report(run: str, *, as_json: bool) -> None:
    """Print what each step of RUN did, its checks, usage and open risks, as Markdown."""
    found = Client().get(run_path(run, "report"))
    emit(found, as_json, lambda: say(found["markdown"].rstrip()))
