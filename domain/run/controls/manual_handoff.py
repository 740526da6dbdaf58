"""A person hands a step off, whether or not it has completed."""

from teamrun.domain.addresses import place_of
from teamrun.domain.flags import CHECK_TIMED_OUT, describe, without_question
from teamrun.domain.run.agents import delivery
from teamrun.domain.run.commands import CheckBaseline, RunCheck, Stop
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.controls.targets import pick
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import cycle_limit, no_progress, transitions
from teamrun.domain.run.flow.expected_flags import refuse_misspelt, ways_out
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Visit
from teamrun.domain.team import EndNode, StartNode


def candidates(run: Run) -> list[Visit]:
    visits = run.in_phase(Phase.BLOCKED, Phase.WORKING, Phase.COMPLETED)
    unchecked_ends = [visit for visit in run.in_phase(Phase.PREPARING) if visit.is_runs_end and visit.stall]
    return [visit for visit in visits if not isinstance(visit.step, StartNode)] + unchecked_ends


def hand_off(run: Run, control: Control) -> str:
    visit = pick(run, candidates(run), control.step, "hand off")
    step, edges = visit.step, run.graph.leaving(visit.step.id)
    if control.to and "/" not in control.to:
        control = control.model_copy(update={"to": place_of(step.id) + control.to})
    if isinstance(step, EndNode):
        visit.stall, visit.checked = None, True
        run.log("control", "A person does without the check of the final files", step.id)
        return "The run ends without that check."
    if visit.phase is Phase.BLOCKED:
        if control.to or control.flags:
            raise RefusedError(f"{run.label(step)} is blocked before it starts. Send the run elsewhere with loop-back.")
        run.log("control", f"{run.label(step)} may run once more", step.id)
        cycle_limit.admit(run, visit)
        return f"{run.label(step)} runs once more."
    refuse_misspelt(run, visit, control.flags)
    flags = (visit.outgoing.flags if visit.outgoing else {}) | control.flags
    check = visit.wanted_check
    overruled = check and check.flag in control.flags
    flags = flags | {CHECK_TIMED_OUT: False} if overruled else flags
    decided = control.to is not None or overruled or not check
    options = "; ".join(f"{edge.target} ({edge.condition or 'no condition'})" for edge in edges)
    if control.to and control.to not in {edge.target for edge in edges}:
        raise RefusedError(f"{run.label(step)} has no connection to {control.to}. It leads to: {options}.")
    if not control.to and (decided or visit.checked) and not ways_out(run, visit, flags, overruled=bool(control.flags)):
        raise RefusedError(
            f"Say where it goes, with --to STEP or --flag NAME=VALUE. {run.label(step)} leads to: {options}."
        )
    no_progress.forget(run)
    handoff = visit.outgoing or _cut_short(run, visit)
    handoff.flags = without_question(flags)
    visit.inspected |= visit.stall is not None and visit.stall.reason is Reason.MACHINE_FAULT
    visit.stall, visit.target, visit.released = None, control.to, True
    visit.checked |= bool(decided)
    visit.overruled |= bool(control.flags)
    if decided and visit.command and isinstance(run.state.pending[visit.command], RunCheck | CheckBaseline):
        run.do(Stop(commands=[visit.command]))
        visit.command = None
    run.log("control", f"A person hands off {run.label(step)}", step.id, describe(control.flags))
    return (
        f"Handed off {run.label(step)}."
        if visit.checked
        else f"{run.label(step)} is handed off once its check has run."
    )


def _cut_short(run: Run, visit: Visit) -> Handoff:
    if agent := run.agent(visit):
        delivery.interrupt(run, agent)
    summary = "A person handed this step off before it completed, so there is no report."
    return transitions.complete_unreported(run, visit, summary)
