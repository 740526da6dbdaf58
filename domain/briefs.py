"""The words that agents are sent."""

from collections.abc import Collection
from dataclasses import dataclass, field

from teamrun.domain import item_briefs, said_briefs, templating
from teamrun.domain.addresses import general, is_in_attempt
from teamrun.domain.flags import describe
from teamrun.domain.launch import Plan
from teamrun.domain.report import Report
from teamrun.domain.results import Results
from teamrun.domain.run.agents.agent import Purpose
from teamrun.domain.run.commands import Assignment
from teamrun.domain.run.context import listing
from teamrun.domain.run.visit import Handoff, Source
from teamrun.domain.snapshot import Change
from teamrun.domain.team import AgentStep
from teamrun.domain.team_parts import Mode, OnFailure
from teamrun.domain.text import fenced, shorten

FILES_LISTED = 200
NOTES_COUNTED = 100
FINDINGS_SHOWN = 3000
READ_ONLY = "This step is read-only: do not edit, commit or push, even from the shell. You may build and test."
_LATE = (
    "You join late. If this brief is not enough, catch up with team_read_notes, team_read_timeline or team_read_diff."
)
_UNWATCHED = (
    "Nobody is watching this console. Decide what you can yourself. To ask a person, complete with your question as "
    "featureSummary and the flag needsInput: true; the answer comes back to you."
)
_SENT_BACK = (
    "Your work came back because its check failed: the output is under Hand-off. Mend the cause. "
    "Do not weaken or remove the check or a test to get it to pass; if a test is itself wrong, correct it and say so. "
    "The next step sees only your new report, so repeat in it what still holds."
)
_AGAIN = (
    "Your earlier brief for this step still holds, so this has only what is new. "
    "If you cannot see that brief, call team_get_context first."
)
_SETTLING = "If you find that a risk under Hand-off does not hold, copy it word for word into `settledRisks`."
_THROWAWAY = "You work in a checkout of your own. Nothing written here is kept: report what you find."
_WORDS = {
    Purpose.CARRY_ON: (
        "Your turn was cut short. Carry on from where you were; do not start over. "
        "team_get_context has your brief, if you need it."
    ),
    Purpose.NUDGE: (
        "You ended your turn without completing your step. Finish it and call team_complete_step. "
        "If you need a person, call it with your question as featureSummary and the flag needsInput: true."
    ),
    Purpose.REMINDER: "{text} is waiting for your reply. Answer with team_send.",
    Purpose.REOPEN: "{text}\n\nThe step is yours again. Carry on, then call team_complete_step once more.",
    Purpose.TELL: "Your step is still open. When all of it is done, call team_complete_step, even if you have before.",
    Purpose.NOTICE: "{text}",
}
_UNSAVED = "If you cannot see the text with the receipt {text}, your CLI did not save it: call team_get_context first."


@dataclass(frozen=True)
class Material:
    """What a brief needs from the store and from git."""

    task: str
    wider_tasks: list[str] = field(default_factory=list)
    """Those that an item's task is part of."""
    of_item: list[str] = field(default_factory=list)
    attempts: list[str] = field(default_factory=list)
    reports: dict[str, Report] = field(default_factory=dict)
    check_output: dict[str, str] = field(default_factory=dict)
    """The end of the log of each command step and failed check, by its file."""
    changes: list[Change] = field(default_factory=list)
    patch: str | None = ""
    """None when it is too large to include."""
    shared_changes: list[Change] = field(default_factory=list)
    said: str = ""
    """The section on what people have said."""
    own_report: Report | None = None
    """The one on which the agent last completed this step."""
    results: Results = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=lambda: dict.fromkeys(templating.NAMES, ""))
    """What fills the placeholders in the instructions."""


def envelope(parts: list[str], receipt: str) -> str:
    """Fixed words first, so that no CLI takes the text for a command, and the receipt last, to prove it whole."""
    return "\n\n".join(["From teamrun, which runs your team:", *filter(None, parts), f"Receipt {receipt}."])


def words(purpose: Purpose, text: str) -> str:
    if purpose is Purpose.CARRY_ON and text:
        return f"{_WORDS[purpose]} {_UNSAVED.format(text=text)}"
    return _WORDS[purpose].format(text=text) if purpose in _WORDS else ""


def message(sender: str, body: str, *, expects_reply: bool) -> str:
    reply = f"\n\n{sender} waits for your reply: answer with team_send." if expects_reply else ""
    return f"Message from {sender}:\n\n{body}{reply}"


def notes_waiting(count: int) -> str:
    many = f"{count} or more" if count >= NOTES_COUNTED else str(count)
    noun = "note" if count == 1 else "notes"
    return f"The team has {many} new {noun}: read with team_read_notes." if count else ""


def shared_tree_risk(changes: list[Change]) -> str:
    changed = listing([change.path for change in changes]) or "none"
    return f"Shared working tree: files changed while the parallel steps ran: {changed}"


def introduction(plan: Plan, step: AgentStep, task: str) -> str:
    """For an agent whose first turn is not a brief."""
    parts = [
        f'You are {step.title} in the team "{plan.team.name}". You have no step to do now, so do not complete one.',
        "Catch up as far as you need with team_read_notes, team_read_timeline and team_read_diff.",
        READ_ONLY if step.read_only or step.works_apart else "Change files only if a message asks you to.",
        _section("The team's task", task),
        _section("Conventions", plan.conventions_for(step.id)),
    ]
    return "\n\n".join(filter(None, parts))


def brief(plan: Plan, assignment: Assignment, material: Material, *, newcomer: bool) -> str:
    step = plan.step(assignment.step)
    if assignment.known:
        return _what_is_new(plan, step, assignment, material)
    own = _instructions(step, material)
    names_item = bool(templating.uses(step.instructions, "task") or templating.input_names(step.instructions))
    own_task = "" if material.wider_tasks or templating.uses(step.instructions, "task") else material.task
    share = item_briefs.IN_AN_ATTEMPT if is_in_attempt(plan.team, step.id) else item_briefs.IN_AN_ITEM
    parts = [
        _heading(plan, step, assignment),
        _SENT_BACK if _is_own_red_check(step, assignment.incoming) else "",
        _LATE if newcomer and assignment.incoming.sources else "",
        _right_to_write(plan, step),
        _THROWAWAY if step.own_worktree else "",
        _own_branch(assignment.before.branch) if step.worktree else "",
        _siblings(assignment.writers_beside),
        _section("Skills to load first", _bullets([f"{name}: read {plan.skills[name]}" for name in step.skills])),
        _section("Conventions", plan.conventions_for(step.id)),
        share if assignment.item else "",
        _section("The whole task", "\n\n".join(material.wider_tasks)),
        _section("Task", own_task),
        "" if assignment.item and names_item else own,
        material.said,
        _section("Hand-off", handed_over(assignment.incoming, material, _in_context(plan, step, assignment))),
        _section("Work kept on other branches", _kept_work(material.results)),
    ]
    changes = _section(f"changedFiles since the {'item' if assignment.item else 'run'} began", _changes(material))
    ending = _section("When you are done", _ending(plan, step, assignment, material))
    if assignment.item:  # what all items have in common comes first, where a prompt cache can serve it
        parts += [ending, *material.of_item, own * names_item, changes, *material.attempts]
    else:
        parts += [changes, *material.attempts, ending]
    return "\n\n".join(filter(None, parts))


def _what_is_new(plan: Plan, step: AgentStep, assignment: Assignment, material: Material) -> str:
    """For an agent whose conversation holds an earlier brief of this step."""
    instructs_again = assignment.changes_role or templating.uses(step.instructions, "context")
    judges = step.read_only and material.own_report
    parts = [
        _heading(plan, step, assignment),
        _AGAIN,
        _moved(assignment),
        _SENT_BACK if _is_own_red_check(step, assignment.incoming) else "",
        _right_to_write(plan, step),
        _siblings(assignment.writers_beside),
        _instructions(step, material) if instructs_again else "",
        material.said,
        _section("Your last findings", _findings(judges)) if judges else "",
        _section("Hand-off", handed_over(assignment.incoming, material, _in_context(plan, step, assignment))),
        _section("Work kept on other branches", _kept_work(material.results)),
        *material.of_item,
        _section("changedFiles since your last cycle", _changes(material) or "None."),
        *material.attempts,
        _section("When you are done", _ending(plan, step, assignment, material)),
    ]
    return "\n\n".join(filter(None, parts))


def _moved(assignment: Assignment) -> str:
    before, now = assignment.known and assignment.known.root, assignment.before.root
    if not before or before == now:
        return ""
    return (
        f"You now work in {now}. Leave {before} alone, and use none of its paths. "
        "If changedFiles shows that a change of yours did not come along, make it again."
    )


def _heading(plan: Plan, step: AgentStep, assignment: Assignment) -> str:
    return (
        f'You are {step.title} in the team "{plan.team.name}" '
        f"(step {general(plan.team, step.id)}, cycle {assignment.cycle} of {assignment.max_cycles})."
    )


def _right_to_write(plan: Plan, step: AgentStep) -> str:
    """A relay's conversation may have been told in an earlier step that it must not."""
    return READ_ONLY if step.read_only else "You may change files." * (plan.graph.team_of(step.id).mode is Mode.RELAY)


def _instructions(step: AgentStep, material: Material) -> str:
    filled = templating.fill(step.instructions, material.values).strip()
    outrank = "These instructions outrank the habits of your role, on every cycle."
    return _section("Your instructions", filled and f"{filled}\n\n{outrank}")


def _findings(report: Report) -> str:
    return shorten(f"{report.feature_summary}\n{report.details}".strip(), FINDINGS_SHOWN)


def _is_own_red_check(step: AgentStep, handoff: Handoff) -> bool:
    return any(source.step == step.id and source.check and source.check.is_red for source in handoff.sources)


def _section(title: str, body: str) -> str:
    return f"## {title}\n{body.strip()}" if body.strip() else ""


def _bullets(items: list[str], title: str = "") -> str:
    lines = [f"- {item}" for item in dict.fromkeys(items)]
    return "\n".join([f"{title}:", *lines] if title and lines else lines)


def _siblings(writers: list[str]) -> str:
    names = ", ".join(writers)
    return f"{names} will write in this same working tree while you work. Leave their changes alone." if names else ""


def _own_branch(branch: str | None) -> str:
    return (
        f"You work in your own worktree, on the branch {branch}. It is kept for review: stay on it, and do not merge."
    )


def _kept_work(results: Results) -> str:
    kept = (result for phase in results.values() for result in phase if result.worktree)
    return _bullets([f"{each.role}: {each.branch}, in {each.worktree} (perhaps uncommitted)" for each in kept])


def _in_context(plan: Plan, step: AgentStep, assignment: Assignment) -> set[str]:
    """The steps whose details the instructions already hold."""
    if not templating.uses(step.instructions, "context"):
        return set()
    graph = plan.graph
    earlier = (graph.nodes.get(each.step) for each in assignment.earlier)
    return {other.id for other in earlier if other and other.phase_name != step.phase_name}


def _source(source: Source, material: Material, *, in_context: bool) -> str:
    report = material.reports.get(source.report or "")
    parts = [f"{source.title}: {source.summary}", report.details if report and not in_context else ""]
    if check := source.check:
        kind = "Advisory check" if check.advisory else "Check"
        parts.append("" if source.is_command else f"{kind} `{check.command}`: {check.executed.outcome}.")
        if output := material.check_output.get(check.log):
            parts.append(f"The end of its output (all of it is in {check.log}):\n{fenced(output)}")
    return "\n".join(filter(None, parts))


def handed_over(handoff: Handoff, material: Material, in_context: Collection[str] = ()) -> str:
    reports = [material.reports[source.report] for source in handoff.sources if source.report in material.reports]
    risks = [*(risk for report in reports for risk in report.risks), *handoff.risks]
    if handoff.shared_since:
        risks.append(shared_tree_risk(material.shared_changes))
    parts = [
        *(_source(source, material, in_context=source.step in in_context) for source in handoff.sources),
        *map(said_briefs.exchange, handoff.exchanges),
        _bullets([area for report in reports for area in report.touched_areas], "Touched areas"),
        _bullets(risks, "Risks"),
        _bullets([hint for report in reports for hint in report.test_hints], "Test hints"),
        f"Flags: {describe(handoff.flags)}" if handoff.flags else "",
    ]
    return "\n\n".join(filter(None, parts))


def _changes(material: Material) -> str:
    lines = [f"{change.status} {change.path}" for change in material.changes[:FILES_LISTED]]
    if len(material.changes) > FILES_LISTED:
        lines.append(f"and {len(material.changes) - FILES_LISTED} more")
    if material.patch is None:
        lines.append("The diff is too large to include: read it with team_read_diff.")
    elif material.patch:
        lines.append(fenced(material.patch, "diff"))
    return "\n".join(lines)


def _ending(plan: Plan, step: AgentStep, assignment: Assignment, material: Material) -> str:
    flags = [f"{name} (values that count: {', '.join(values)})" for name, values in assignment.flags.items()]
    check, may_fail = step.own_check, step.on_failure is not OnFailure.STALL
    parts = [
        "Call team_complete_step once, then end your turn. Nothing else ends the step.",
        "Put your whole result in its `details`: later phases see only what you report." if step.phase else "",
        *map(item_briefs.how_to_list, plan.takers_of_items(step.id)[:1]),
        "If you cannot do it, set `failed`: the run goes on without you." if may_fail else "",
        _bullets(flags, "Set these in its `flags`, truthfully; they decide what comes next"),
        f"`{check.command}` then runs, and its result counts, whatever you report."
        if check and not check.advisory
        else "",
        _SETTLING if any(report.risks for report in material.reports.values()) else "",
        "" if assignment.known else _UNWATCHED,
    ]
    return "\n".join(filter(None, parts))
