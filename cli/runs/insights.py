"""`teamrun digest` and `teamrun stats`."""

import textwrap
from contextlib import suppress
from pathlib import Path

import click

from teamrun.cli.client import Client, Json
from teamrun.cli.output import emit, json_option, paint, say, table
from teamrun.cli.runs.rendering import local_time, title, usage_words
from teamrun.cli.teams.commands import open_library
from teamrun.domain.amounts import compact, counted, dollars, duration
from teamrun.domain.errors import TeamrunError
from teamrun.domain.text import one_line, shorten
from teamrun.store.project import find_project_if_any

ROWS_SHOWN = 40
NAME_SHOWN = 28
_SECTIONS = {
    "needsYou": ("Needs you", "yellow bold"),
    "failed": ("Failed", "red bold"),
    "landed": ("Landed", "green bold"),
    "offered": ("Offered as pull requests", "cyan bold"),
    "unlanded": ("Finished with nothing merged", "bold"),
}
_FIGURES = ("RUNS", "1ST TIME", "CYCLES", "TIME", "TOKENS", "COST")
_DAYS = click.FloatRange(0, 36_500, min_open=True)


def _show_section(section: Json, heading: str, style: str) -> None:
    say(f"\n{heading} ({section['count']})", style)
    for run in section["runs"]:
        cost = run["usage"]["costUsd"]
        price = None if cost is None else "at least " * run["usage"]["partial"] + dollars(cost, brief=True)
        about = ", ".join(filter(None, [Path(run["project"]).name, title(run), run["outcome"], price]))
        click.echo(f"  {paint(run['id'], 'dim')}  {paint(shorten(one_line(run['task'] or run['team']), 65), 'bold')}")
        for text in filter(None, [run["note"], run["detail"]]):
            say(
                textwrap.fill(
                    one_line(text), 80, initial_indent="    ", subsequent_indent="    ", break_long_words=False
                )
            )
        say(f"    {one_line(about)}", "dim")
    if more := section["count"] - len(section["runs"]):
        say(f"  and {more:,} more: `teamrun runs --all` lists them", "dim")


def _show_digest(found: Json) -> None:
    say(f"Since {local_time(found['since'], '%a %b %d %H:%M')}", "bold")
    told = [name for name in _SECTIONS if found[name]["count"]]
    for name in told:
        _show_section(found[name], *_SECTIONS[name])
    say("" if told else "Nothing has landed or failed, and nothing needs you.")
    if found["closed"]:
        cancelled = f" ({found['cancelled']:,} cancelled)" if found["cancelled"] else ""
        say(f"{counted(found['closed'], 'run')} closed{cancelled}: {usage_words(found['usage'])}.")
    if found["openUsage"]["seconds"] or found["atWork"]:
        say(f"Open runs ({found['atWork']} at work), so far: {usage_words(found['openUsage'])}.")


@click.command()
@click.option("--days", type=_DAYS, help="Look back this far instead. It marks nothing as read.")
@click.option("--keep", is_flag=True, help="Do not mark it as read.")
@json_option
def digest(days: float | None, *, keep: bool, as_json: bool) -> None:
    """Tell what has happened in every project since you last looked."""
    client = Client()
    found = client.get("/api/digest", days=days)
    emit(found, as_json, lambda: _show_digest(found))
    if not (keep or days):
        client.send("PUT", "/api/digest/mark", {"until": found["until"]})


def _cells(row: Json) -> list[str]:
    mean, mark = row["mean"], "*" * row["mean"]["partial"]
    return [
        *(f"{row['runs']:,}", f"{row['firstTime']:.0%}", f"{row['cycles']:.1f}", duration(mean["seconds"])),
        "unknown" if mean["tokens"] is None else compact(mean["tokens"]) + mark,
        "unknown" if mean["costUsd"] is None else dollars(mean["costUsd"], brief=True) + mark,
    ]


def _show_table(heading: str, rows: list[tuple[str, Json]]) -> None:
    if rows:
        say("")
        table([heading, *_FIGURES], [[shorten(name, NAME_SHOWN), *_cells(row)] for name, row in rows[:ROWS_SHOWN]])
    if rows[ROWS_SHOWN:]:
        say(f"and {len(rows) - ROWS_SHOWN:,} more: narrow it with --team, or see them all with --json", "dim")


def _show_stats(found: Json) -> None:
    overall, teams = found["overall"], found["teams"]
    if not overall["runs"]:
        say("No run has ended yet that matches. --all looks in every project.")
        return
    counts = {name: sum(team["outcomes"][name] for team in teams) for name in teams[0]["outcomes"]}
    outcomes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    say(f"{counted(overall['runs'], 'run')}: {outcomes}", "bold")
    say(f"In all: {usage_words(overall['total'])}.")
    _show_table("TEAM", [(row["team"], row) for row in teams])
    _show_table("MODEL", [(row["model"] or f"{row['provider']}, model unknown", row) for row in found["models"]])
    prefix = (NAME_SHOWN // 2) * bool(teams[1:])
    steps = [
        (f"{shorten(row['team'], prefix)}: {row['step']}" if prefix else row["step"], row) for row in found["steps"]
    ]
    _show_table("STEP", steps)
    say("\n1ST TIME: passed with nothing sent back. The later columns are means.", "dim")
    if any(row["mean"]["partial"] for row in (*teams, *found["models"], *found["steps"])):
        say("* Some of the work reported no figure, and is left out.", "dim")


@click.command()
@click.option("--all", "everything", is_flag=True, help="Those of every project.")
@click.option("--team", help="Only this team's.")
@click.option("--days", type=_DAYS, help="Only those that ended in this many days.")
@json_option
def stats(*, everything: bool, team: str | None, days: float | None, as_json: bool) -> None:
    """Compare the teams, models and steps of this project's runs."""
    client, project = Client(), None if everything else find_project_if_any(Path.cwd())
    found = client.get("/api/stats", project=project, team=team, days=days)
    if team and not found["teams"]:  # runs are kept under their team's name, which outlives its file
        with suppress(TeamrunError):
            found = client.get(
                "/api/stats", project=project, team=open_library().find(team, Path.cwd()).name, days=days
            )
    emit(found, as_json, lambda: _show_stats(found))
