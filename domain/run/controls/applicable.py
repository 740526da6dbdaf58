"""Which controls apply to a run as it stands. Each is asked of the rule that would carry it out."""

from typing import Literal

from teamrun.domain.run.context import Run
from teamrun.domain.run.controls import finish, items, manual_handoff, resume, targets, watch
from teamrun.domain.run.flow import checks, demands, read_only
from teamrun.domain.run.visit import Phase

ControlName = Literal[
    "tell",
    "review",
    "follow-up",
    "pause",
    "resume",
    "handoff",
    "add-cycles",
    "budget",
    "loop-back",
    "rewind",
    "recheck",
    "restore",
    "undo",
    "apply-edit",
    "close-consoles",
    "finish",
    "finish-later",
    "merge",
    "unwatch",
    "retry-item",
    "drop-item",
    "take-item",
    "add-items",
    "set-items",
    "cancel",
]


def applicable(run: Run) -> list[ControlName]:
    state = run.state
    if state.closing:
        return ["cancel"] if state.visits else []
    can_be_told = any(map(demands.has_agent, state.team.nodes))
    can_go_back = not targets.why_not_back(run)
    applies: dict[ControlName, object] = {
        "tell": can_be_told,
        "review": can_be_told,
        "pause": not state.paused,
        "resume": resume.can_resume(run),
        "handoff": manual_handoff.candidates(run),
        "add-cycles": True,
        "budget": True,
        "loop-back": can_go_back,
        "rewind": can_go_back,
        "recheck": checks.repeatable(run),
        "restore": [visit for visit in read_only.broken(run) if not visit.command],
        "undo": can_go_back and state.can_undo,
        "apply-edit": True,
        "close-consoles": True,
        "finish": not finish.why_not(run),
        "merge": not finish.why_not(run),
        "finish-later": not (state.finishes_at_end or run.in_phase(Phase.ENDED)),
        "unwatch": watch.is_on(run),
        "cancel": True,
    }
    return [name for name, holds in (*applies.items(), *items.applicable(run).items()) if holds]
