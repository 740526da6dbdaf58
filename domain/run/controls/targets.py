"""Which visit or step a control is meant for."""

from teamrun.domain.addresses import place_of
from teamrun.domain.run.commands import Publish, Rewind, TakeUp
from teamrun.domain.run.context import RefusedError, Run
from teamrun.domain.run.events import Control
from teamrun.domain.run.flow import demands
from teamrun.domain.run.visit import ROOT, Exchange, Visit
from teamrun.domain.team import Node, TeamStep, WaitStep, WorkStep


def pick(run: Run, visits: list[Visit], step: str | None, action: str) -> Visit:
    named = [visit for visit in visits if step in {None, visit.step.id}]
    named = [visit for visit in named if visit.stall] or named
    if not named:
        raise RefusedError(
            f"There is nothing to {action}{f' at {step}' if step else ''}. The run is on {run.whereabouts()}."
        )
    if len(named) > 1 and not step:
        raise RefusedError(f"Name the step to {action} with --step: {', '.join(visit.step.id for visit in named)}.")
    return named[0]


def step_named(run: Run, name: str | None) -> Node:
    nodes = run.graph.team_of(name or "").nodes or run.state.team.nodes
    steps = {step.id: step for step in nodes if isinstance(step, WorkStep | WaitStep | TeamStep)}
    if name not in steps:
        raise RefusedError(f'The team has no step "{name}". Its steps are: {", ".join(steps)}.')
    copy = run.state.copy_at(place_of(name))
    if reason := why_not_back(run, copy.id if copy else ROOT):
        raise RefusedError(reason)
    return steps[name]


def why_not_back(run: Run, scope: str | None = ROOT) -> str | None:
    """Why the run, or a scope of it, can be neither looped back nor rewound just now."""
    if not run.state.path:
        return "The run's workspace is not ready yet. Try again when its first step has started."
    if any(isinstance(command, Rewind) for command in run.state.pending.values()):
        return "The run's files are being rewound. Try again when that is done."
    if run.state.watch and any(isinstance(command, Publish | TakeUp) for command in run.state.pending.values()):
        return "The run is busy with its pull request. Try again in a moment."
    if scope is not None and run.is_changing_files(scope):
        return "An item's work is being merged. Try again in a moment."
    return None


def go_back(run: Run, control: Control, step: Node, deed: str) -> None:
    """Tell the timeline that a person takes the run back, and later steps why. The reason is a demand on the step."""
    run.log("control", f"A person {deed} {run.label(step)}", step.id, control.text)
    if control.text:
        run.hear(Exchange(answer=f"(Why the run goes back to {run.label(step)}) {control.text}"))
        if demands.has_agent(step):
            run.note_demand(step.id)
