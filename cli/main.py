"""The `teamrun` command."""

import io
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from teamrun.cli.admin import backups, devices, service
from teamrun.cli.admin.autostart import autostart
from teamrun.cli.admin.doctor import doctor
from teamrun.cli.admin.machines import machines
from teamrun.cli.backlog.tickets import tickets
from teamrun.cli.backlog.triggers import triggers
from teamrun.cli.demo import demo
from teamrun.cli.mcp import mcp
from teamrun.cli.names import completion, recognize_names
from teamrun.cli.output import emit, say
from teamrun.cli.runs import controls, reports, show, start
from teamrun.cli.runs.allow import allow
from teamrun.cli.runs.follow_up import follow_up
from teamrun.cli.runs.insights import digest, stats
from teamrun.cli.runs.items import items
from teamrun.cli.setup.command import init
from teamrun.cli.skills import skills
from teamrun.cli.teams.commands import teams
from teamrun.cli.tool import tool
from teamrun.domain.errors import TeamrunError

_SECTIONS: dict[str, list[click.Command]] = {
    "Start": [demo, init, start.run, start.again, start.fork, follow_up, teams, skills],
    "Backlog": [tickets, triggers],
    "Look": [
        *(show.runs, show.show, show.wait, show.log, show.diff, items),
        *(show.attach, show.inbox, show.notes, show.messages, reports.report),
        *(digest, stats),
    ],
    "Steer": [*controls.COMMANDS, allow],
    "Agents": [doctor, mcp, tool],
    "Phone": [devices.remote, devices.pair, devices.devices, devices.notifications],
    "Operations": [machines, autostart, backups.backup, backups.prune, completion],
    "Service": [service.status, service.ui, service.env, service.token, service.restart, service.stop, service.serve],
}


class _Sectioned(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(command.name or "", command.get_short_help_str(80)) for command in commands])


@click.group(cls=_Sectioned, commands=[command for commands in _SECTIONS.values() for command in commands])
@click.version_option(package_name="teamrun")
def teamrun() -> None:
    """Run teams of coding agents along a graph, durably."""


recognize_names(teamrun)


def _fail(message: str, code: int) -> NoReturn:
    say(message, "red", err=True)
    emit({"error": message}, "--json" in sys.argv, lambda: None)
    sys.exit(code)


def _explain(error: OSError) -> str:
    if error.filename in {None, os.curdir}:
        try:
            Path.cwd()
            Path().stat()
        except OSError:
            return "The current folder is gone, or is closed to you. `cd` to another, and try again."
    return str(error)


def main() -> None:
    sys.stdin = sys.stdin or io.StringIO()  # None if it was closed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale may lack a character that an agent wrote
    try:
        sys.exit(teamrun(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        hint = f"\nSee `{error.ctx.command_path} --help`." if error.ctx else ""
        _fail(error.format_message() + hint, error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Interrupted.", 1)
    except TeamrunError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(_explain(error), 1)
