"""A person moves the run: cycles, hand-offs, going back, and edits to the team."""

from teamrun.domain.flags import CHECK_TIMED_OUT, describe, without_question
from teamrun.domain.graph import Graph
from teamrun.domain.run import delivery, movement, progress
from teamrun.domain.run.commands import Rewind, RunCheck, Stop
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import AddCycles, Control
from teamrun.domain.run.expectations import refuse_misspelt, ways_out
from teamrun.domain.run.stalls import Reason
from teamrun.domain.run.visit import Handoff, Phase, Visit
from teamrun.domain.team import Node, NodeKind


def pick(run: Run, visits: list[Visit], step: str | None, action: str) -> Visit:
    named = [visit for visit in visits if step in {None, visit.step.id}]
    named = [visit for visit in named if visit.hold] or named
    if not named:
        raise RefusedError(
            f"There is nothing to {action}{f' at {step}' if step else ''}. The run is on {run.whereabouts()}."
        )
    if len(named) > 1 and not step:
        raise RefusedError(f"Name the step to {action} with --step: {', '.join(visit.step.id for visit in named)}.")
    return named[0]


def admit_blocked(run: Run) -> None:
    for visit in run.in_phase(Phase.BLOCKED):
        if run.state.cycles.get(visit.step.id, 0) < run.state.max_cycles:
            movement.admit(run, visit)


def add_cycles(run: Run, event: AddCycles) -> str:
    state = run.state
    # Entries granted by hand are past the ceiling; the new cycles come on top of them.
    used = max([state.max_cycles, *(state.cycles[visit.step.id] for visit in run.in_phase(Phase.BLOCKED))])
    state.added_cycles += used - state.max_cycles + event.count
    text = f"Each step may now run {state.max_cycles} times."
    run.log("control", text)
    admit_blocked(run)
    return text


def hand_off(run: Run, control: Control) -> str:
    candidates = run.in_phase(Phase.BLOCKED, Phase.WORKING, Phase.COMPLETED)
    visit = pick(run, [each for each in candidates if each.step.kind is not NodeKind.START], control.step, "hand off")
    step, edges = visit.step, run.graph.leaving(visit.step.id)
    if visit.phase is Phase.BLOCKED:
        if control.to or control.flags:
            raise RefusedError(f"{run.label(step)} is blocked before it starts. Send the run elsewhere with loop-back.")
        run.log("control", f"{run.label(step)} may run once more", step.id)
        movement.admit(run, visit)
        return f"{run.label(step)} runs once more."
    refuse_misspelt(run, visit, control.flags)
    flags = (visit.outgoing.flags if visit.outgoing else {}) | control.flags
    overruled = step.check and step.check.flag in control.flags
    flags = flags | {CHECK_TIMED_OUT: False} if overruled else flags
    decided = control.to is not None or overruled or not step.check
    options = "; ".join(f"{edge.target} ({edge.condition or 'no condition'})" for edge in edges)
    if control.to and control.to not in {edge.target for edge in edges}:
        raise RefusedError(f"{run.label(step)} has no connection to {control.to}. It leads to: {options}.")
    if not control.to and (decided or visit.checked) and not ways_out(run, visit, flags):
        raise RefusedError(
            f"Say where it goes, with --to STEP or --flag NAME=VALUE. {run.label(step)} leads to: {options}."
        )
    progress.forget(run)
    handoff = visit.outgoing or _cut_short(run, visit)
    handoff.flags = without_question(flags)
    visit.inspected |= visit.hold is not None and visit.hold.reason is Reason.MACHINE_FAULT
    visit.hold, visit.target, visit.released = None, control.to, True
    visit.checked |= bool(decided)
    if decided and visit.job and isinstance(run.state.pending[visit.job], RunCheck):
        run.do(Stop(commands=[visit.job]))
        visit.job = None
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
    return movement.complete_unreported(run, visit, summary)


def _step_named(run: Run, name: str | None) -> Node:
    steps = {step.id: step for step in run.graph.nodes.values() if step.kind in {NodeKind.AGENT, NodeKind.WAIT}}
    if name not in steps:
        raise RefusedError(f'The team has no step "{name}". Its steps are: {", ".join(steps)}.')
    if not run.state.path:
        raise RefusedError("The run's workspace is not ready yet. Try again when its first step has started.")
    if any(isinstance(command, Rewind) for command in run.state.pending.values()):
        raise RefusedError("The run's files are being rewound. Try again when that is done.")
    return steps[name]


def loop_back(run: Run, control: Control) -> str:
    state, step = run.state, _step_named(run, control.step)
    if step.id not in state.cycles and not control.confirmed:
        raise RefusedError(f"{run.label(step)} has never run. Confirm with --yes to send the run there all the same.")
    last = next(reversed(state.visits.values()), None)
    note = f"A person sent the run here from {run.whereabouts()}."
    handoff = movement.redirected((last.outgoing or last.incoming) if last else Handoff(), note)
    progress.forget(run)
    state.start_from = None  # a rewind that failed is given up
    if (stop := movement.abandon_all(run)).commands:
        run.do(stop)
    state.added_cycles += 1 + max(0, state.cycles.get(step.id, 0) - state.max_cycles)
    run.log("control", f"A person sends the run to {run.label(step)}", step.id)
    movement.arrive(run, step.id, handoff, None)
    return f"The run goes to {run.label(step)}. Each step may now run {state.max_cycles} times."


def rewind(run: Run, control: Control) -> None:
    step = _step_named(run, control.step)
    if not (control.checkpoint and (snapshot := control.checkpoint.visit.checkpoint)):
        raise RefusedError(f"There is no checkpoint before {run.label(step)}. Name a step that has run.")
    run.log("control", f"A person rewinds the run to before {run.label(step)}", step.id)
    progress.forget(run)
    stop = delivery.close_all(run)
    stop.commands = movement.abandon_all(run).commands
    for agent in run.state.agents.values():
        agent.queue.clear()
    # The files go back under a visit of the start node, which holds the run if that fails.
    start = Visit(
        id=run.number(),
        step=run.graph.of_kind(NodeKind.START)[0],
        revision=run.state.revision,
        phase=Phase.PREPARING,
        incoming=Handoff(),
    )
    run.state.visits[start.id], run.state.start_from = start, control.checkpoint
    since = control.checkpoint.visit.boundary
    run.start_job(start, Rewind(checkpoint=snapshot, stop=stop, since=since, request=control.id))


def apply_edit(run: Run, control: Control) -> str:
    state, team = run.state, control.team
    if not team or control.revision is None:
        raise RefusedError("Apply an edit with `teamrun apply-edit`, which reads the saved team.")
    kinds = {node.id: node.kind for node in team.nodes}
    if gone := [visit.step.id for visit in state.visits.values() if kinds.get(visit.step.id) is not visit.step.kind]:
        raise RefusedError(
            f"The run is on {', '.join(gone)}, which the edit removes or changes in kind. Keep it for now."
        )
    if team.mode is not state.team.mode:
        raise RefusedError("A run cannot change its mode. Put the mode back, or start a new run.")
    if team.edges != state.team.edges:
        if any(visit.branch for visit in state.visits.values()) or state.start_from:
            raise RefusedError("The edit changes connections while parallel steps run. Apply it when they have met.")
        state.left = {name: visit for name, visit in state.left.items() if not visit.branch and name in kinds}
    state.team, state.revision = team, control.revision
    run.graph = Graph(team)
    progress.forget(run)
    for visit in state.visits.values():
        if visit.target not in kinds:
            visit.target = None
        if visit.hold and visit.hold.reason is Reason.NO_ROUTE:
            visit.hold = None
    run.log("control", "The edited team applies from the next step")
    admit_blocked(run)
    return "The edited team applies from the next step."
