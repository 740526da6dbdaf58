"""Command steps. Such a step completes as it starts, and its command then runs as its check.

It has no report of its own, so it hands on those that it was handed, behind its own result.
"""

from teamrun.domain.checks import CheckRecord
from teamrun.domain.run.context import Run
from teamrun.domain.run.flow import transitions
from teamrun.domain.run.results import Checked
from teamrun.domain.run.visit import Source, Visit
from teamrun.domain.team_parts import DEFAULT_FLAG
from teamrun.domain.text import one_line, shorten

COMMAND_SHOWN = 200


def start(run: Run, visit: Visit) -> None:
    step, handed = visit.step, visit.incoming
    summary = "Its command has not come to an end." if visit.wanted_check else "The project has no check to run."
    own = Source(visit=visit.id, step=step.id, role=run.label(step), summary=summary, is_command=True)
    handoff = transitions.complete(run, visit, own)
    handoff.sources += [source.model_copy() for source in handed.sources if source.step != step.id]
    handoff.risks, handoff.exchanges = list(dict.fromkeys(handed.risks)), list(handed.exchanges)
    handoff.answered, handoff.shared_since = True, handed.shared_since or handoff.shared_since
    visit.inspected = True
    if not visit.wanted_check:
        handoff.flags[DEFAULT_FLAG] = True
        visit.after = handoff.snapshot = visit.before
        run.log("completed", f"{run.label(step)} runs nothing, as the project has no check", step.id)


def on_ran(run: Run, visit: Visit, result: Checked) -> None:
    check = result.check
    if visit.outgoing:
        shown = shorten(one_line(check.command), COMMAND_SHOWN)
        visit.outgoing.sources[0].summary = f"`{shown}` {check.executed.outcome}."
    beside = [step for step in run.sharing_tree(visit) if step.id != visit.step.id and not step.read_only]
    if check.executed.passed and not (
        beside or run.state.item_around(visit.scope) or run.is_project_check(check.command)
    ):
        # Nobody else wrote there, so the pass holds for the files that it left, and it need not run twice.
        run.state.checks.setdefault(check.command, CheckRecord()).passed_tree = check.tree
    run.remember(visit)
