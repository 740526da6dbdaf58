"""What the result of each command means."""

from teamrun.domain.run import commands as c
from teamrun.domain.run import results as r
from teamrun.domain.run.agents import access, consoles
from teamrun.domain.run.context import Run
from teamrun.domain.run.controls import finish, rewind
from teamrun.domain.run.flow import checks, ending, handoffs, late_edits, preparation, read_only, refusals, watching
from teamrun.domain.run.items import lifecycle, merging
from teamrun.domain.run.items import results as item_results
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Visit
from teamrun.domain.team import EndNode


def on_result(run: Run, result: r.AnyResult) -> None:
    command = run.state.pending.pop(result.key, None)
    if command and result.refused:
        refusals.on_result(run, command, result.refused)
    match command:
        case None:
            pass
        case c.Conclude():
            finish.on_concluded(run, command, result)
        case c.Release():
            finish.on_released(run, command, result)
        case c.Publish() | c.Look() | c.TakeUp() | c.Reply():
            watching.on_result(run, command, result)
        case c.CloseItem():
            lifecycle.on_closed(run, command, result)
        case c.Widen():
            access.on_widened(run, command, failed=isinstance(result, r.Failed))
        case c.Open() if run.state.closing and not run.state.visits:  # it may have reached the host after the release
            run.do(c.Stop(consoles={command.agent: command.generation}))
        case _ if isinstance(result, r.Failed):
            run.reply(command.request, result.cause, accepted=False)
            _on_failure(run, command, result.cause)
        case _:
            purpose = command.purpose if isinstance(command, c.Rewind) else ""
            run.reply(command.request, " ".join(filter(None, [purpose, *result.notes])) or "Done.")
            _on_success(run, command, result)


def _waiting_for(run: Run, command: c.Command) -> Visit | None:
    """The visit that waited for it, and now no longer does."""
    visit = run.visit(command.visit)
    if not (visit and visit.command == command.key):
        return None
    visit.command = None
    return visit


def _on_failure(run: Run, command: c.AnyCommand, cause: str) -> None:
    if isinstance(command, c.Open | c.Deliver):
        consoles.on_failure(run, command, cause)
    elif isinstance(command, c.CheckBaseline):  # it only informs, so the run goes on
        _waiting_for(run, command)
        run.log("checking", "The check could not be tried on the files from before the run", detail=cause)
    elif visit := _waiting_for(run, command):
        visit.stall = visit.stall or run.stall(Reason.MACHINE_FAULT, cause)
        if isinstance(command, c.Combine | c.Verify | c.Land):
            run.split(visit).queue.on_failed()
    elif isinstance(command, c.Stop | c.Interrupt | c.Withdraw) and not run.state.closing:
        run.log("alert", f"A request to {command.do} failed, so an agent or a check may still be at work", detail=cause)


def _on_success(run: Run, command: c.AnyCommand, result: r.AnyResult) -> None:
    visit = _waiting_for(run, command)
    if isinstance(result, r.Claimed):
        preparation.on_claimed(run, visit, result)
    elif isinstance(result, r.Audited) and (late := run.visit(command.visit)):
        late_edits.on_audited(run, late, result)
    elif isinstance(result, r.Landed) and isinstance(command, c.Land):
        merging.on_landed(run, visit, command, result)
    if not visit:
        return
    for note in result.notes:
        run.log("workspace", note, visit.step.id)
    _take_result(run, visit, command, result)


def _take_result(run: Run, visit: Visit, command: c.AnyCommand, result: r.AnyResult) -> None:
    handoff = visit.outgoing or visit.incoming
    match command, result:
        case _, r.Prepared() as prepared:
            preparation.on_prepared(run, visit, prepared)
        case _, r.Measured(snapshot=snapshot):
            handoffs.on_measured(visit, handoff, snapshot)
        case _, r.Inspected() as inspected:
            read_only.on_inspected(run, visit, handoff, inspected)
        case c.CheckBaseline(), r.Checked(check=check):
            checks.on_baseline_checked(run, visit, check)
        case c.RunCheck() as asked, r.Checked() as checked:
            on_checked = ending.on_checked if isinstance(visit.step, EndNode) else checks.on_checked
            on_checked(run, visit, checked)
            refusals.judge_check(run, visit, asked, checked.check, checked.refused)
        case c.Restore(), _:
            read_only.on_restored(run, visit, handoff)
        case c.Rewind(undone=undone), r.Rewound(discarded=discarded):
            rewind.on_rewound(run, visit, undone, discarded)
        case _:
            item_results.take(run, visit, command, result)
