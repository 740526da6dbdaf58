"""A team step's list of items: reading it when the step starts, and summing it up when the step ends."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path

from teamrun.activities.checks import printed_lines
from teamrun.activities.copies import given_to, read_list, store_list
from teamrun.activities.git.checkouts import discard_checkout
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.trails import recorded_state
from teamrun.agents import scripted
from teamrun.agents.registry import providers
from teamrun.domain.errors import BadInputError, TeamrunError
from teamrun.domain.items import checked_list
from teamrun.domain.launch import Plan
from teamrun.domain.report import MAX_DETAILS, MAX_ITEMS, Report
from teamrun.domain.run.commands import OpenCall, SumUp
from teamrun.domain.run.results import CallOpened, SummedUp
from teamrun.domain.run.splits import Listed
from teamrun.domain.run.state import digest
from teamrun.domain.team import Item, TeamStep, WaitStep
from teamrun.domain.text import one_line, shorten
from teamrun.store import environments
from teamrun.store.files import write_atomically

TASK_SHOWN = 300
SHORTEST_SHARE = 80


def accepted_list(
    resources: Resources, run: str, step: TeamStep, items: Sequence[Item], earlier: Collection[str] = ()
) -> list[Item]:
    """The items with their ids. Raises for a list that the step could not work through. It blocks."""
    plan = resources.plan(run, resources.state(run).revision)
    named, given = checked_list(step, items, earlier), given_to(resources, run, plan, step.id)
    for item in named:
        try:
            given.passed_to(step, item)
        except BadInputError as error:
            raise BadInputError(f'Item "{item.id}": {error}') from None
    if not resources.inputs(run).provider:
        _require_providers(resources, run, plan, {item.provider for item in named if item.provider})
    return named


def _require_providers(resources: Resources, run: str, plan: Plan, names: set[str]) -> None:
    known, shell = providers(resources.settings(run)), environments.load(resources.home, run)
    for name in sorted(names - {step.provider for step in plan.team.players()}):
        # A scripted agent would report work as done that nobody did.
        if name not in known or name == scripted.NAME or not known[name].installed(shell):
            usable = [each.name for each in known.values() if each.name != scripted.NAME and each.installed(shell)]
            names_of_usable = ", ".join(usable) or "there is none"
            raise BadInputError(
                f'An item asks for the provider "{one_line(name)}", which is not installed. '
                f"Leave `provider` out, or name one that is: {names_of_usable}."
            )


def _items_of(resources: Resources, step: TeamStep, command: OpenCall) -> list[Item]:
    if isinstance(step.each, list):
        return step.each
    source = command.source
    if source and not source.has_failed:
        if source.log:
            return [Item(task=line) for line in printed_lines(Path(source.log))]
        report = resources.documents.find(command.run, Report, source.report or "")
        if report and report.items is not None:
            return report.items
    raise TeamrunError(
        f"Step {step.each} has given no list of items. Send the run back with `teamrun loop-back {command.run} "
        f"{step.each}`, or give the list yourself: see `teamrun items --help`."
    )


def inputs_for_questions(step: TeamStep, inputs: dict[str, str]) -> dict[str, str]:
    return inputs if any(isinstance(node, WaitStep) for node in step.called.nodes) else {}


@command_activity
async def open_call(resources: Resources, command: OpenCall) -> CallOpened:
    run, plan = command.run, resources.plan(command.run, command.revision)
    step = plan.team_step(command.step)
    if not step.splits:
        inputs = given_to(resources, run, plan, step.id).passed_to(step, None).inputs
        return CallOpened(inputs=inputs_for_questions(step, inputs))
    items = await asyncio.to_thread(accepted_list, resources, run, step, _items_of(resources, step, command))
    return CallOpened(items=store_list(resources, run, command.key, items))


def _account(name: str, listed: Listed, item: Item | None, reports: list[Report]) -> str:
    task = f"Task: {shorten(one_line(item.task), TASK_SHOWN)}" if item and item.task else ""
    said = (
        line for each in reports for line in (each.feature_summary, each.details, *(f"Risk: {r}" for r in each.risks))
    )
    return "\n".join(filter(None, [f"### {name} ({listed.fate})", task, listed.note, *said]))


def _within_limit(accounts: list[str], whole: Path) -> str:
    """What does not fit in a report is in a file that agents can read."""
    if len(text := "\n\n".join(accounts)) <= MAX_DETAILS:
        return text
    write_atomically(whole, text)
    share = max(SHORTEST_SHARE, MAX_DETAILS // len(accounts) - 4)
    opening = f"These are cut short. Read all of them in {whole}."
    return shorten("\n\n".join([opening, *(shorten(each, share) for each in accounts)]), MAX_DETAILS)


@command_activity
async def sum_up(resources: Resources, command: SumUp) -> SummedUp:
    run, listed = command.run, command.items
    await recorded_state(resources, command)  # so that the next step's brief has every landing
    await asyncio.to_thread(discard_checkout, resources.project(run), run, command.checkout)
    keys = [*(key for each in listed.values() for key in each.reports), command.judgement or ""]
    reports, items = resources.documents.several(run, Report, keys), read_list(resources, run, listed)
    own = {name: [reports[key] for key in each.reports if key in reports] for name, each in listed.items()}
    accounts = [_account(name, each, items.get(name), own[name]) for name, each in listed.items()]
    if judge := reports.get(command.judgement or ""):
        accounts.insert(0, f"### The judge\n{judge.feature_summary}\n{judge.details}".strip())
    kept = [report for name, each in listed.items() if each.fate == "kept" for report in own[name]]
    report = Report(
        feature_summary=shorten(f"{command.summary} The details have each item's last report.", 1500),
        details=_within_limit(accounts, resources.home.run_folder(run) / f"items-{command.key}.md"),
        test_hints=list(dict.fromkeys(hint for each in kept for hint in each.test_hints))[:MAX_ITEMS],
    )
    resources.documents.put(run, report, key := digest(report.model_dump_json()))
    return SummedUp(report=key)
