"""Rendering a text for an agent, and handing it to the host."""

import asyncio
from math import inf
from pathlib import Path

from teamrun.activities import git, ref_watch, rests
from teamrun.activities.consoles import write_script
from teamrun.activities.copies import given_to
from teamrun.activities.feedback import await_record, said_section
from teamrun.activities.item_briefs import attempt_sections, diff_of, item_sections
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.sandbox import layers
from teamrun.activities.sending_back import with_word_of_merge
from teamrun.activities.step_results import read_results, template_values
from teamrun.activities.work_so_far import work_so_far
from teamrun.agents import scripted
from teamrun.agents.registry import PROVIDERS
from teamrun.domain import briefs, templating
from teamrun.domain.report import Report
from teamrun.domain.results import from_json
from teamrun.domain.run.agents.agent import Delivery, Purpose
from teamrun.domain.run.agents.delivery import receipt as receipt_of
from teamrun.domain.run.commands import Assignment, Deliver
from teamrun.domain.run.results import Done
from teamrun.host import client as host
from teamrun.host.log_files import last_words
from teamrun.host.messages import Write
from teamrun.store.history.documents import AgentMessage

CHECK_OUTPUT_BYTES = 4000
INLINE_DIFF_BYTES = 12_000


def _changes_shown(resources: Resources, run: str, assignment: Assignment) -> git.Diff:
    if known := assignment.known:
        return diff_of(assignment.before.root, known.tree, assignment.before.tree, INLINE_DIFF_BYTES)
    if item := assignment.item:  # its worktree holds nobody else's work, so the run's history need not be read
        return diff_of(assignment.before.root, item.base, assignment.before.tree, INLINE_DIFF_BYTES)
    state, now = resources.state(run).model_copy(update={"baseline": assignment.baseline}), assignment.before
    work = work_so_far(resources, state, now, [source.visit for source in assignment.incoming.sources])
    return git.diff(Path(now.root), work.before, work.after, INLINE_DIFF_BYTES)


async def render_brief(
    resources: Resources, run: str, assignment: Assignment, *, newcomer: bool, said_until: float = inf
) -> str:
    handoff, now, root = assignment.incoming, assignment.before, Path(assignment.before.root)
    diff = await asyncio.to_thread(_changes_shown, resources, run, assignment)
    reports = {
        source.report: resources.documents.find(run, Report, source.report)
        for source in handoff.sources
        if source.report
    }
    logs = [
        each.check.log for each in handoff.sources if each.check and (each.is_command or not each.check.executed.passed)
    ]
    plan = resources.plan(run, assignment.revision)
    step = plan.step(assignment.step)
    quoted = templating.uses(step.instructions, "context")  # else a brief only tells of work on other branches
    results = read_results(resources, run, plan, [each for each in assignment.earlier if quoted or each.worktree])
    since = handoff.shared_since
    shared_changes = await asyncio.to_thread(git.changes, root, since, now) if since else []
    given, known = given_to(resources, run, plan, step.id), assignment.known
    said = resources.documents.exchanges(run, known.heard if known else -inf, said_until)
    material = briefs.Material(
        results=from_json(resources.inputs(run).context) | results,
        values=template_values(resources, run, plan, step, results),
        task=given.task,
        wider_tasks=given.wider_tasks,
        of_item=await asyncio.to_thread(item_sections, resources, run, assignment, given, writes=not step.read_only),
        attempts=await asyncio.to_thread(attempt_sections, resources, run, assignment),
        reports={key: report for key, report in reports.items() if report},
        check_output={log: last_words(Path(log), CHECK_OUTPUT_BYTES) for log in logs},
        changes=diff.changes,
        patch=diff.patch,
        shared_changes=shared_changes,
        said=said_section(resources, run, plan, step.id, [each for each in said if each not in handoff.exchanges]),
        own_report=resources.documents.find(run, Report, known.report) if known and known.report else None,
    )
    assignment = await asyncio.to_thread(with_word_of_merge, resources, run, assignment)
    return briefs.brief(plan, assignment, material, newcomer=newcomer)


def wording(resources: Resources, run: str, delivery: Delivery) -> str:
    """What a text says, beside any brief."""
    if delivery.purpose is Purpose.MESSAGE:
        letter = resources.documents.get(run, AgentMessage, delivery.text)
        return briefs.message(letter.sender, letter.text, expects_reply=letter.expects_reply)
    return briefs.words(delivery.purpose, delivery.text)


async def _parts(resources: Resources, command: Deliver) -> list[str]:
    run, delivery = command.run, command.delivery
    parts, until = [], delivery.said[1] if delivery.said else inf
    await await_record(resources, run, command.last_said if delivery.said else 0)
    if command.assignment:
        root = Path(command.assignment.before.root)
        watching = ref_watch.begin(resources, run, command.assignment.step, root)
        brief, _ = await asyncio.gather(
            render_brief(resources, run, command.assignment, newcomer=command.blank, said_until=until), watching
        )
        parts.append(brief)
    elif delivery.said:
        said = resources.documents.exchanges(run, *delivery.said)
        parts.append(said_section(resources, run, resources.plan(run, command.revision), command.step, said))
    elif command.blank:
        plan = resources.plan(run, command.revision)
        parts.append(
            briefs.introduction(plan, plan.step(command.step), given_to(resources, run, plan, command.step).task)
        )
    notes = briefs.notes_waiting(resources.notes.unread(run, command.agent))
    return [*parts, wording(resources, run, delivery), notes]


async def _refresh_layer(resources: Resources, command: Deliver) -> None:
    if resources.plan(command.run, command.revision).step(command.step).read_only:
        await layers.refresh(command.run, command.agent, brief=command.delivery.key if command.assignment else None)


@command_activity
async def deliver(resources: Resources, command: Deliver) -> Done:
    provider, key = PROVIDERS[command.provider], command.delivery.key
    if provider.name == scripted.NAME and command.revision:  # the team was edited, perhaps since the launch
        write_script(resources, command)
    await rests.before_briefing(resources, command)
    compaction = provider.compact() if command.delivery.purpose is Purpose.COMPACT else None
    if compaction:
        keys, receipt = compaction.keys, compaction.receipt
    else:
        receipt = receipt_of(command.run, command.delivery)
        _, parts = await asyncio.gather(_refresh_layer(resources, command), _parts(resources, command))
        keys = provider.submit(briefs.envelope(parts, receipt))
    await host.call(
        Write(
            run=command.run,
            agent=command.agent,
            generation=command.generation,
            key=key,
            attempt=command.attempt,
            keys=keys,
            receipt=receipt,
            starts_turn=not compaction,
        )
    )
    resources.starts.free_place(command.run, command.agent)
    return Done()
