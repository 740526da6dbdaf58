"""Runs and their timelines, as a person reads them."""

import os
import shlex
import textwrap
from collections.abc import Iterator
from datetime import datetime

import click

from teamrun.cli.client import Json
from teamrun.cli.output import paint, say, table
from teamrun.domain.amounts import budget_words, figures, tally
from teamrun.domain.text import last_of, shorten

PATH_SHOWN = 20
_OUTCOME_STYLES = {"passed": "green bold", "unchecked": "yellow", "failed": "red bold"}
_MARKS = {
    "entered": ("▶", "cyan bold"),
    "completed": ("✓", "green"),
    "check-passed": ("✓", "green"),
    "check-failed": ("✗", "red"),
    "question": ("?", "yellow bold"),
    "answered": ("›", "yellow"),  # noqa: RUF001 - a mark, not a bracket
    "stalled": ("!", "yellow bold"),
    "alert": ("!", "yellow"),
    "denied": ("✗", "red"),
    "ignored": ("✗", "yellow"),
    "item-failed": ("✗", "red"),
    "message": ("→", "magenta"),
    "failed": ("✗", "red bold"),
    "ended": ("■", "bold"),
    "finished": ("■", "bold"),
    "cancelled": ("■", "red"),
}


def local_time(moment: str, pattern: str = "%H:%M:%S") -> str:
    return datetime.fromisoformat(moment).astimezone().strftime(pattern)


def show_entry(entry: Json, *, err: bool = False) -> None:
    mark, style = _MARKS.get(entry["kind"], ("·", "dim" if entry["kind"] == "tool" else ""))
    margin = " " * len("00:00:00 · ")
    text = textwrap.indent(paint(entry["text"], ""), margin).lstrip()
    click.echo(f"{paint(local_time(entry['at']), 'dim')} {paint(f'{mark} {text}', style)}", err=err)
    if entry["detail"]:
        say(textwrap.indent(paint(entry["detail"], ""), margin), "dim", err=err)


def needs(run: Json) -> Iterator[str]:
    """What the run wants of a person, with the command for it."""
    if run["unreachable"]:
        yield run["unreachable"]
    several = len(run["questions"]) > 1
    for question in run["questions"]:
        named = f" --question {question['id']}" if several else ""
        flags = (" [--flag NAME=VALUE]" if question["choices"] else "") + (
            " [--onward]" if question["returnable"] else ""
        )
        choices = f"Connections: {'; '.join(question['choices'])}" if question["choices"] else ""
        answer = f"Answer with `teamrun answer {run['id']} TEXT{named}{flags}`."
        yield "\n".join(filter(None, [f"Question: {question['text']}", question["summary"], choices, answer]))
    for stall in run["stalls"]:
        heading = f"{'Stalled' if stall['needsYou'] else 'Waiting'} ({stall['reason']}): {stall['meaning']}"
        held = [each for each in run["refusals"] if stall["step"] in each["holds"]]
        remedy = stall["remedy"].replace("WHAT", shlex.join(each["name"] for each in held)) if held else stall["remedy"]
        yield "\n".join(filter(None, [heading, stall["detail"], *map(refusal_words, held), remedy]))
    if offers := [each for each in run["refusals"] if not each["holds"]]:
        lines = [
            f"{refusal_words(each)}\n  teamrun allow --run {run['id']} {shlex.quote(each['name'])}" for each in offers
        ]
        yield "\n".join(
            [*lines, "That holds for the project. Add --once for this run only, or --ignore to dismiss it."]
        )
    if run["status"] == "awaiting-finalization" and not (run["stalls"] or run["moving"]):
        if run["unfinishedBecause"]:
            yield run["unfinishedBecause"]
        yield _on_watching(run) if is_watching(run) and run["outcome"] != "failed" else _ways_to_close(run)


def is_watching(run: Json) -> bool:
    return bool(run["pullRequest"] and run["pullRequest"]["watching"])


def _on_watching(run: Json) -> str:
    return f"It watches its pull request, and finishes when that is merged. `teamrun unwatch {run['id']}` stops that."


def _pull_request(opened: Json) -> str:
    return f"{opened['url']} {opened['waitsFor'] or ('' if opened['state'] == 'open' else opened['state'])}".strip()


def refusal_words(refusal: Json) -> str:
    return f"{refusal['text']} {refusal['warning']}".strip()


def _ways_to_close(run: Json) -> str:
    name, failed = run["id"], run["outcome"] == "failed"
    ways = [f'send it back with `teamrun loop-back {name} STEP "what to mend"`'] * failed
    ways.append(f"close it with `teamrun finish {name}`")
    if run["branch"] and not run["pullRequest"]:
        ways.append(f"land it with `teamrun merge {name}{' --anyway' * failed}`")
    return f"Look at the work with `teamrun diff {name}`, then {', or '.join(ways)}."


def is_unmerged(run: Json) -> bool:
    return run["status"] in {"finished", "cancelled"} and "merge" in run["controls"]


def loose_ends(run: Json) -> list[str]:
    """What a status such as "finished" does not tell."""
    return list(filter(None, ["" if run["outcome"] else run["setbacks"], *run["keptWork"]]))


def show_outcome(run: Json) -> None:
    if outcome := run["outcome"]:
        say(f"{outcome.capitalize()}: {run['outcomeReason']}", _OUTCOME_STYLES[outcome])


def title(run: Json) -> str:
    return f"{run['team']} on {run['machine']}" if run["machine"] else str(run["team"])


def usage_words(usage: Json) -> str:
    tokens, cost, time = figures(usage["tokens"], usage["costUsd"], usage["seconds"], partial=usage["partial"])
    models = f" ({', '.join(usage['models'])})" if usage["models"] else ""
    return f"tokens {tokens}, cost {cost}, time {time}{models}"


def _workspace(run: Json) -> str:
    if run["workspace"] and not run["machine"] and not os.path.isdir(run["workspace"]):  # noqa: PTH112 - never raises
        return "its worktree was removed" if run["branch"] else "its folder was moved or removed"
    return (run["workspace"] or "") + (f" (branch {run['branch']})" if run["branch"] else "")


def item_counts(run: Json) -> dict[str, str]:
    return tally((item["step"], item["status"]) for item in run["items"])


def show_run(run: Json) -> None:
    say(f"Run {run['id']} of {title(run)}: {run['status']}", "bold")
    show_outcome(run)
    path = last_of(run["path"], PATH_SHOWN)
    facts = {
        "Task": run["task"],
        "Inputs": ", ".join(f"{name}={shorten(value, 80)}" for name, value in run["inputs"].items()),
        "Path": " → ".join(path),
        **{f"Items of {step}": counts for step, counts in item_counts(run).items()},
        "Workspace": _workspace(run),
        "Agents": ", ".join(f"{a['role']} ({a['provider']}, {a['console']})" for a in run["agents"]),
        "Usage": usage_words(run["usage"]),
        **{f"  {step}": usage_words(usage) for step, usage in run["usageByStep"].items()},
        "Budget": budget_words(*(run["budget"][part] for part in ("tokens", "costUsd", "time")))
        if run["budget"]
        else "",
        "At its end": run["finishesAtEnd"] and run["outcome"] != "failed" and "it finishes itself",
        "Source": run["source"] and (run["source"]["url"] or run["source"]["key"] or run["source"]["number"]),
        "Merged into": run["landing"] and run["landing"]["mergedInto"],
        "Pull request": run["pullRequest"] and _pull_request(run["pullRequest"]),
    }
    width = max(map(len, facts)) + 1
    for name, value in facts.items():
        if value:
            say(f"  {name:<{width}} {value}")
    for need in (*loose_ends(run), *needs(run)):
        say(need, "yellow")


def show_runs(runs: list[Json], empty: str) -> None:
    def where(run: Json) -> str:
        if run["unreachable"]:
            return "no link"
        if is_unmerged(run):
            return "not merged"
        if is_watching(run) and run["outcome"] and not run["stalled"]:
            return f"watching #{run['pullRequest']['number']}"
        at = (step["id"] for step in run["steps"] if "/" not in step["id"])
        return run["stalled"]["reason"] if run["stalled"] else ", ".join(at)

    rows = [
        [
            r["id"],
            local_time(r["createdAt"], "%b %d %H:%M"),
            title(r),
            r["status"],
            r["outcome"] or "",
            where(r),
            shorten(r["task"], 50),
        ]
        for r in runs
    ]
    if rows:
        table(["RUN", "STARTED", "TEAM", "STATUS", "OUTCOME", "AT", "TASK"], rows)
        if any(map(is_unmerged, runs)):
            say("`teamrun merge RUN` lands the work of a run that is not merged.", "dim")
    else:
        say(empty)
