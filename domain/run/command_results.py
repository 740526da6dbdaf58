"""What the result of each command means."""

from teamrun.domain.run import commands as c
from teamrun.domain.run.agents import consoles
from teamrun.domain.run.context import Run
from teamrun.domain.run.controls import finish
from teamrun.domain.run.flow import checks, handoffs, late_edits, preparation, read_only, transitions
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Visit


def on_result(run: Run, result: c.Result) -> None:
    command = run.state.pending.pop(result.key, None)
    match command:
        case None:
            return
        case c.Conclude():
            finish.on_concluded(run, command, result)
            return
        case c.Release():
            finish.on_released(run, command, result)
            return
        case c.Open() if run.state.closing and not run.state.visits:  # it may have reached the host after the release
            run.do(c.Stop(consoles={command.agent: command.generation}))
            return
    run.reply(command.request, result.failure or " ".join(result.notes) or "Done.", accepted=not result.failure)
    visit = run.visit(command.visit)
    if isinstance(command, c.Claim) and not result.failure:
        preparation.on_claimed(run, visit, result)
    if isinstance(command, c.ConsoleJob) and result.failure:
        consoles.on_failure(run, command, result.failure)
    elif isinstance(command, c.Audit) and visit:
        late_edits.on_audited(run, visit, result)
    elif visit and visit.job == command.key:
        visit.job = None
        _job_done(run, visit, command, result)


def _job_done(run: Run, visit: Visit, command: c.Command, result: c.Result) -> None:
    if result.failure:
        visit.hold = visit.hold or run.trouble(Reason.MACHINE_FAULT, result.failure)
        return
    if not isinstance(command, c.Inspect):
        for note in result.notes:
            run.log("workspace", note, visit.step.id)
    visit.released |= isinstance(command, c.Publish)
    handoff = visit.outgoing or visit.incoming
    match command:
        case c.Prepare():
            preparation.on_prepared(run, visit, result)
        case c.Measure():
            handoffs.on_measured(visit, handoff, result)
        case c.Inspect():
            read_only.on_inspected(run, visit, handoff, result)
        case c.RunCheck():
            checks.on_checked(run, visit, handoff, result)
        case c.Restore():
            visit.hold = None
            handoff.risks.append(
                f"The read-only {run.label(visit.step)} changed the repository. That was undone after its report."
            )
        case c.Rewind() if run.state.start_from:
            transitions.leave(run, visit)
            run.state.workspace = command.checkpoint.root
            preparation.resume_from(
                run, run.state.start_from, "A person rewound the run: all work from this step on was undone."
            )
