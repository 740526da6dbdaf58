"""One item, from its worktree to the end of its copy, and on to its line in the list."""

from teamrun.domain.routing import tested_flags
from teamrun.domain.run import outcome
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import CloseItem, CutItem, SaveItem
from teamrun.domain.run.context import Run, listing
from teamrun.domain.run.flow import calls, copies, demands, reopening, transitions
from teamrun.domain.run.results import AnyResult, Failed, ItemClosed, ItemCut, ItemSaved
from teamrun.domain.run.scopes import Scope
from teamrun.domain.run.splits import Fate, OpenItem, Split
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Visit
from teamrun.domain.team import EndNode, Keep, TeamStep
from teamrun.domain.team_parts import OnFailure


def start(run: Run, visit: Visit, split: Split, name: str) -> None:
    scope, listed = copies.open_scope(run, visit, f"{visit.step.id}/{name}/"), split.items[name]
    number = run.state.counter
    scope.item = OpenItem(id=name, split=split.id, checkout=f"{number}-{name}", since=number)
    listed.fate, listed.scope, listed.note = Fate.OPEN, scope.id, ""
    run.log("item-started", f"Item {visit.step.id}/{name} starts", visit.step.id)
    calls.enter_copy(run, scope, visit.incoming)


def cut(run: Run, start: Visit) -> None:
    scope = run.state.scopes[start.scope]
    if scope.call and (item := scope.item) and (split := run.state.split_of(scope)).files:
        listed = split.items[item.id]
        command = CutItem(
            step=scope.call.step,
            revision=start.revision,
            item=item.id,
            listing=listed.listing,
            checkout=item.checkout,
            workspace=split.files.root,
            saved=listed.saved if listed.taken else None,
        )
        run.await_command(start, command)


def on_cut(run: Run, start: Visit, result: ItemCut) -> None:
    scope = run.state.scopes[start.scope]
    if scope.call and scope.item:
        scope.workspace, scope.files = result.files.root, result.files
        scope.item.base, scope.call.inputs = result.base, result.inputs
        start.phase, start.outgoing = Phase.COMPLETED, start.incoming
        start.incoming.snapshot, start.incoming.shared_since = result.files, None
        if run.state.split_of(scope).items[scope.item.id].taken:
            skip_to_end(run, scope)


def skip_to_end(run: Run, scope: Scope) -> None:
    if (stop := transitions.abandon(run, scope.id)).commands:
        run.do(stop)
    end = run.graph.around(scope.call.place if scope.call else "").of_kind(EndNode)[0]
    transitions.open_visit(run, scope.id, end.id, Handoff())


def goes_on_without_failures(step: TeamStep) -> bool:
    return step.is_race or step.on_failure is OnFailure.CONTINUE


def fail(run: Run, end: Visit, why: str) -> None:
    if goes_on_without_failures(run.caller(end.scope).team_step):
        close(run, run.state.scopes[end.scope], Fate.FAILED, why)
    else:
        end.phase, end.stall = Phase.PREPARING, run.stall(Reason.ITEM_FAILED, why)


def reach_end(run: Run, end: Visit) -> None:
    scope = run.state.scopes[end.scope]
    if not (scope.item and scope.item.base and scope.workspace):
        return
    listed = run.state.split_of(scope).items[scope.item.id]
    if not (listed.taken or end.incoming.declined) and reopening.reopen(run, end):
        return
    if not listed.taken and (failures := outcome.failures(run, end)):
        text = listing(failures)
        fail(run, end, f"{text[0].upper()}{text[1:]}.")
        return
    finishing = (agent for agent in copies.agents_in(run, scope) if agent.winding_down and not agent.stall)
    if not all([delivery.turn_has_ended(run, agent) for agent in finishing]):  # noqa: C419 - each may be interrupted
        return
    if run.caller(end.scope).team_step.keep is Keep.NONE and not listed.taken:
        close(run, scope, Fate.KEPT, "")
    else:
        stop, item = copies.silence(run, scope), scope.item
        run.await_command(end, SaveItem(root=scope.workspace, base=item.base, conflicted=item.conflicted, stop=stop))


def on_saved(run: Run, end: Visit, result: ItemSaved) -> None:
    scope, work = run.state.scopes[end.scope], result.candidate
    if scope.item:
        scope.item.candidate, end.phase = work, Phase.OFFERED
    if work.tree == work.base and not run.caller(end.scope).team_step.is_race:
        close(run, scope, Fate.KEPT, "It changed no file.")


def close(run: Run, scope: Scope, fate: Fate, note: str) -> None:
    if not (scope.call and scope.item):
        return
    split, last = run.state.split_of(scope), run.state.visits_within(scope.id)[-1:]
    listed = split.items[scope.item.id]
    if run.state.demands and (scope.results or not listed.taken):  # saved work that is taken has met what it had
        listed.heard = demands.met_up_to(run, scope)
    for handoff in (visit.outgoing or visit.incoming for visit in last):
        own = (source for source in handoff.sources if source.step.startswith(scope.call.place))
        listed.reports = tuple(source.report for source in own if source.report) or listed.reports
        tested = tested_flags(run.graph.leaving(scope.call.step))
        flags = {name: handoff.flags[name] for name in tested if name in handoff.flags}
        if fate is Fate.KEPT and flags not in split.flags:
            split.flags.append(flags)
    copies.put_away(run, scope, fate, note, transitions.abandon(run, scope.id).commands)


def on_closed(run: Run, command: CloseItem, result: AnyResult) -> None:
    address = f"{command.step}/{command.item}"
    if isinstance(result, Failed):
        text = f"The worktree of item {address} stays until the run closes"
        run.log("alert", text, command.step, result.cause)
    for note in result.notes:
        run.log("workspace", note, command.step)
    if not (isinstance(result, ItemClosed) and (work := result.work)):
        return
    if not command.is_merged:
        run.log("workspace", f"The work of item {address} is saved", command.step, f"git diff {work.base} {work.tree}")
    split = run.state.splits.get(command.step)
    if split and split.id == command.split and (listed := split.items.get(command.item)):
        # A race's winner may yet give way to another, and be taken again.
        listed.saved = (work.base, work.tree) if not command.is_merged or split.winner == command.item else None
