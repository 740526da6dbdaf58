"""`teamrun follow-up`."""

import click

from teamrun.cli.client import Client, run_path, shell_environment
from teamrun.cli.output import say
from teamrun.cli.runs.sandboxing import post_start
from teamrun.cli.runs.start import following_options, see_through


@click.command("follow-up")
@click.argument("run")
@click.argument("text")
@following_options
def follow_up(run: str, text: str, **following: bool) -> None:
    """Start a run that does TEXT on the work and conversations of the closed RUN."""
    client = Client()
    started = post_start(client, run_path(run, "follow-up"), {"text": text, "env": shell_environment()})
    say(started["message"], err=True)
    see_through(client, started, **following)
