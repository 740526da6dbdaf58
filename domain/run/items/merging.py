"""Driving the merge queue for a team step's items, and sending back what it refuses."""

from teamrun.domain import merge_queue
from teamrun.domain.run.commands import Combine, Land, RunCheck, UpdateItem, Verify
from teamrun.domain.run.context import RefusedError, Run, listing
from teamrun.domain.run.events import Answer
from teamrun.domain.run.flow import copies, refusals, transitions
from teamrun.domain.run.items import lifecycle
from teamrun.domain.run.items.status import ItemStatus, offer_of, status_of
from teamrun.domain.run.results import ItemsCombined, ItemUpdated, Landed, Verified
from teamrun.domain.run.scopes import Scope
from teamrun.domain.run.splits import MENDING, Clash, Fate, Listed, Split
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Question, Source, Visit
from teamrun.domain.snapshot import Snapshot
from teamrun.domain.team import AgentStep, Keep, Node, TeamStep
from teamrun.domain.team_parts import Check

REMARKS_KEPT = 10
RISKS_KEPT = 10
_RED_BASE = (
    "`{command}` fails on the run's files without any item's work, so no merge can pass it. Its log is {log}.\n"
    'Answer "merge" to merge the items unchecked and check only the whole, or "hold" to merge none until it passes.'
)


def _scope(run: Run, split: Split, name: str) -> Scope:
    return run.state.scopes[split.items[name].scope or ""]


def _check_of(visit: Visit) -> Check | None:
    return check if isinstance(check := visit.team_step.check, Check) and not check.advisory else None


def offer(run: Run, visit: Visit, split: Split, name: str) -> None:
    item, check = _scope(run, split, name).item, _check_of(visit)
    if item and item.candidate:
        split.queue.add(merge_queue.Entry(id=name, check=check.command if check else "", paths=item.candidate.paths))


def _verify(run: Run, visit: Visit, check: Check, files: Snapshot, subject: str) -> None:
    run.log("checking", f"Checking {subject}: {check.command}", visit.step.id)
    command = RunCheck(step=visit.step.id, revision=visit.revision, cycle=visit.cycle, root=files.root, check=check)
    run.await_command(visit, Verify(check=command, checkout=run.split(visit).checkout, files=files, subject=subject))


def drive(run: Run, visit: Visit, split: Split) -> None:
    queue, check, combined = split.queue, _check_of(visit), split.combined
    for name in [name for name in queue.reserved if status_of(run, split.items[name]) is ItemStatus.WAITING]:
        queue.release(name)
    _tell_of_red_base(run, visit, split)
    if visit.command or visit.stall or not split.files:
        return
    match queue.next_move():
        case merge_queue.Combine(ids=ids):
            items = ((name, _scope(run, split, name).item) for name in ids)
            candidates = {name: item.candidate for name, item in items if item and item.candidate}
            run.await_command(visit, Combine(workspace=split.files.root, candidates=candidates))
        case merge_queue.Verify(on_base=True) if check and combined:
            _verify(run, visit, check, combined.base, "the files without the waiting items")
        case merge_queue.Verify(ids=ids) if check and combined:
            _verify(run, visit, check, combined.files, f"the merge of {listing(ids)}")
        case merge_queue.Land(ids=ids, insist=insist) if combined:
            where = {"step": visit.step.id, "scope": visit.scope, "journal": split.combined_by}
            run.await_command(visit, Land(**where, split=split.id, items=ids, combined=combined, insist=insist))


def check_whole(run: Run, visit: Visit, split: Split) -> bool:
    """Whether merges that went unchecked have been checked together."""
    check = _check_of(visit)
    if not (check and split.files and split.queue.gates_only_the_whole) or split.whole:
        return True
    _verify(run, visit, check, split.files, "all the merged items")
    return False


def _tell_of_red_base(run: Run, visit: Visit, split: Split) -> None:
    red = split.queue.red_base
    if red and split.queue.needs_answer and not visit.question:
        text = _RED_BASE.format(command=red.command, log=red.log)
        visit.question = Question(id=f"q{run.number()}", text=text, step=visit.step.id, since=run.now)
        run.log("question", f"Question: {text}", visit.step.id)
    elif red and split.queue.answer:
        visit.stall = visit.stall or run.stall(Reason.RED_BASE, f"`{red.command}` fails. Its log is {red.log}.")
    elif visit.stall and visit.stall.reason is Reason.RED_BASE:
        visit.stall = None


def on_answer(run: Run, visit: Visit, answer: Answer) -> str:
    word = answer.text.casefold().strip('.!"')
    if word not in {"hold", "merge"}:
        raise RefusedError('Answer "merge" or "hold".')
    run.split(visit).queue.decide("merge" if word == "merge" else "hold")
    visit.question = None
    run.log("answered", f"Answer: {word}", visit.step.id)
    return "The items are merged, and the whole is checked." if word == "merge" else "No item lands on a red check."


def on_combined(run: Run, visit: Visit, result: ItemsCombined) -> None:
    split, combined = run.split(visit), result.combined
    split.combined_by = result.key
    split.files, split.combined = combined.base, combined.model_copy(update={"conflicts": {}})
    _pass_on(run, visit, split, split.queue.on_combined(combined.base.tree, combined.files.tree, combined.conflicts))


def on_verified(run: Run, visit: Visit, command: Verify, verified: Verified) -> None:
    split, result, executed = run.split(visit), verified.check, verified.check.executed
    text = f"Check of {command.subject} {executed.outcome} in {executed.seconds:.1f} s"
    run.log("check-passed" if executed.passed else "check-failed", text, visit.step.id, f"log {result.log}")
    if result.is_red and refusals.unanswered(run, verified.refused):  # it runs again once each has its answer
        visit.refused = verified.refused
        visit.stall = run.stall(Reason.CHECK_REFUSED, f"`{result.command}` failed. Its log is {result.log}.")
        split.queue.on_failed()
    elif split.queue.move:
        _pass_on(run, visit, split, split.queue.on_verified(result))
    elif split.files and split.files.tree == command.files.tree:
        split.whole = result


def on_landed(run: Run, visit: Visit | None, command: Land, result: Landed) -> None:
    """What has landed is the run's work, even if the step was given up meanwhile."""
    if not (span := result.span):
        if visit:
            run.split(visit).queue.on_overtaken()
        return
    landing = Visit(
        id=run.number(),
        scope=command.scope,
        step=visit.step if visit else run.graph.nodes[command.step],
        revision=run.state.revision,
        phase=Phase.LEFT,
        incoming=Handoff(),
        before=span.before,
        after=span.after,
        root=span.after.root,
    )
    run.remember(landing)
    run.log("merged", f"Merged {listing(command.items)}", command.step)
    transitions.note_files(run, span.after)
    for other in run.state.visits.values():
        other.accounted_for |= other.root == span.after.root
    if not ((split := run.state.splits.get(command.step)) and split.id == command.split):
        return
    split.files, split.combined, split.whole = span.after, None, None
    split.first_landing = split.first_landing or landing.id
    if visit:
        visit.question = None
        _pass_on(run, visit, split, split.queue.on_landed())
    else:
        for name in command.items:
            split.items[name].fate, split.items[name].note = Fate.KEPT, ""


def _pass_on(run: Run, visit: Visit, split: Split, verdicts: list[merge_queue.Verdict]) -> None:
    for verdict in verdicts:
        scope, end = _scope(run, split, verdict.id), offer_of(run, split.items[verdict.id])
        if verdict.has_landed:
            if flake := verdict.check:
                risk = f"`{flake.command}` is flaky: it failed, then passed on the same files. See {flake.log}."
                split.risks = list(dict.fromkeys([*split.risks, risk]))[-RISKS_KEPT:]
                run.log("alert", risk, visit.step.id)
            lifecycle.close(run, scope, Fate.KEPT, "Merged unchecked." if verdict.kind == "unchecked" else "")
        elif end and scope.item and scope.item.base:
            end.phase, scope.item.clash = Phase.PREPARING, Clash(verdict=verdict, earlier_base=scope.item.base)
            split.items[verdict.id].taken = False
            run.log("sent-back", f"Item {visit.step.id}/{verdict.id} does not merge", visit.step.id, _why(verdict))
            if visit.team_step.is_race:
                split.queue.release(verdict.id)


def take_back(run: Run, scope: str) -> None:
    """An item is to work on, so what it has offered no longer stands."""
    if (around := run.state.item_around(scope)) and (item := around.item):
        split = run.state.split_of(around)
        split.queue.withdraw(item.id)
        split.items[item.id].taken, item.candidate = False, None
        item.clash = None if is_sent_back(around) else item.clash


def _why(verdict: merge_queue.Verdict) -> str:
    others = f" Merged before it: {listing(verdict.against)}." if verdict.against else ""
    if verdict.check:
        return f"`{verdict.check.command}` fails once it is merged.{others}"
    return f"It has conflicts in {listing(verdict.paths)}.{others}"


def can_mend(node: Node) -> bool:
    if isinstance(node, TeamStep):
        return not node.splits and any(map(can_mend, node.called.nodes))
    return isinstance(node, AgentStep) and not (node.read_only or node.works_apart)


def mends_by_an_item(node: Node) -> bool:
    """The authors of its work have closed, so a clash gets a further item."""
    if not (isinstance(node, TeamStep) and node.splits):
        return False
    return node.keep is not Keep.NONE and any(map(can_mend, node.called.nodes))


def _writer(run: Run, end: Visit, scope: Scope) -> str | None:
    nodes = run.graph.team_of(end.step.id).nodes
    able = [node.id for node in nodes if can_mend(node) or (node.id in scope.splits and mends_by_an_item(node))]
    return scope.item.writer if scope.item and scope.item.writer in able else next(iter(able), None)


def is_sent_back(scope: Scope) -> bool:
    return bool(scope.item and scope.item.clash and not scope.item.clash.is_brought_in)


def bring_in(run: Run, end: Visit) -> None:
    """Give the item's worktree what it clashes with."""
    scope = run.state.scopes[end.scope]
    item, files = scope.item, run.state.split_of(scope).files
    if not (item and item.clash and item.candidate and scope.workspace and files):
        return
    if _writer(run, end, scope):
        run.await_command(end, UpdateItem(root=scope.workspace, candidate=item.candidate, onto=files))
    else:
        why, item.clash = _why(item.clash.verdict), None
        lifecycle.fail(run, end, f"{why} Its team has no agent that could mend that.")


def on_brought_in(run: Run, end: Visit, result: ItemUpdated) -> None:
    scope, updated = run.state.scopes[end.scope], result.updated
    if not (scope.call and (item := scope.item) and (clash := item.clash)):
        return
    item.base, item.candidate, clash.is_brought_in = updated.base, None, True
    item.conflicted = list(dict.fromkeys([*updated.conflicts, *item.conflicted]))[: merge_queue.MOST_PATHS]
    clash.verdict.paths, clash.remarks = updated.conflicts, updated.remarks[:REMARKS_KEPT]
    why = _why(clash.verdict) if clash.verdict.check or updated.conflicts else "It has been merged with newer files."
    source = Source(visit=end.id, step=scope.call.step, role="Merge queue", summary=why, check=clash.verdict.check)
    writer = _writer(run, end, scope)
    transitions.leave(run, end)
    copies.brief_anew(run, scope)
    handoff = Handoff(sources=[source], risks=result.notes, answered=True)
    again = transitions.arrive(run, scope.id, writer or end.step.id, handoff)
    if again and (inner := scope.splits.get(again.step.id)):
        inner.add_mending({f"{MENDING}-{again.id}": Listed(listing=MENDING)})
        again.resumes = True
