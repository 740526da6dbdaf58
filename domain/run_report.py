"""The account of a run: what each step did, its checks, what it cost, and the risks left open."""

from collections.abc import Iterable, Mapping, Sequence

from teamrun.domain.amounts import figures
from teamrun.domain.checks import CheckResult
from teamrun.domain.flags import Flags, describe, skeleton
from teamrun.domain.graph import label
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest, PullRequestState
from teamrun.domain.report import Report
from teamrun.domain.run.items.status import ItemStatus, ItemView
from teamrun.domain.run.state import Outcome, State, Status
from teamrun.domain.run.view import RunView
from teamrun.domain.run.visit import Exchange, Visit
from teamrun.domain.snapshot import Change
from teamrun.domain.team import AgentStep, EndNode, Node, TeamStep, WorkStep
from teamrun.domain.text import as_markdown, fenced, printable, shorten
from teamrun.domain.usage import Usage

FILES_LISTED = 100
ITEMS_LISTED = 100
NOTE_SHOWN = 300
TASK_SHOWN = 2000
DETAILS_SHOWN = 20_000
"""In the Markdown. The JSON has them whole."""


class StepAccount(Model):
    step: str
    role: str
    cycle: int
    """0 for the check of the final files."""
    provider: str | None
    summary: str | None
    """None for a step that has not completed, a wait step and the check of the final files."""
    details: str = ""
    undone: bool = False
    """A rewind has taken it back."""
    flags: Flags = {}
    check: CheckResult | None = None
    risks: list[str] = []
    exchange: Exchange | None = None


class RunReport(Model):
    id: str
    team: str
    task: str
    status: Status
    outcome: Outcome | None
    outcome_reason: str
    steps: list[StepAccount]
    items: list[ItemView]
    changed_files: list[Change]
    kept_work: list[str]
    usage: Usage
    usage_by_step: dict[str, Usage]
    risks: list[str]
    """Those that no later step has settled, and what the run itself knows to be amiss."""
    pull_request: PullRequest | None
    markdown: str = ""


def _account(visit: Visit, reports: Mapping[int, Report], steps: Iterable[Node]) -> StepAccount:
    step, handoff, report = visit.step, visit.outgoing, reports.get(visit.id)
    if isinstance(step, EndNode):
        return StepAccount(step=step.id, role="Final check", cycle=0, provider=None, summary=None, check=visit.check)
    provider = step.provider if isinstance(step, AgentStep) else None
    account = StepAccount(step=step.id, role=label(step, steps), cycle=visit.cycle, provider=provider, summary=None)
    if handoff and isinstance(step, WorkStep):
        account.summary, account.flags, account.check = handoff.sources[0].summary, handoff.flags, visit.check
        account.details = report.details if report else ""
        account.risks = [*(report.risks if report else ()), *handoff.risks]
        if not visit.agent:
            account.risks = [risk for risk in account.risks if risk not in visit.incoming.risks]
    if handoff and isinstance(step, TeamStep):
        own = next((source for source in handoff.sources if source.visit == visit.id), None)
        account.summary, account.flags = own.summary if own else "Its team has completed.", handoff.flags
        account.check, account.risks = visit.check, handoff.risks if step.splits else []
    elif handoff and handoff.exchanges and handoff.exchanges != visit.incoming.exchanges:
        account.exchange = handoff.exchanges[-1]
    return account


def _quotes(quote: str, risk: str) -> bool:
    return skeleton(risk) in skeleton(quote)


def _open_risks(run: RunView, steps: list[tuple[StepAccount, list[str]]]) -> list[str]:
    """Each step comes with the risks that it has settled."""
    standing = [(account, settled) for account, settled in steps if not account.undone]
    raised: dict[str, str] = {}
    for account, settled in standing:
        raised = {risk: role for risk, role in raised.items() if not any(_quotes(each, risk) for each in settled)}
        raised |= dict.fromkeys(account.risks, account.role)
    risks = [f"{role}: {risk}" for risk, role in raised.items()]
    last = {account.step: account for account, _ in standing if account.cycle}.values()
    checks = {account.role: account.check.executed for account in last if account.check}
    risks += [f"The last check of {role} {check.outcome}." for role, check in checks.items() if not check.passed]
    return list(dict.fromkeys(filter(None, [run.setbacks, *risks, *(stall.meaning for stall in run.stalls)])))


def _step_lines(number: int, account: StepAccount) -> list[str]:
    when = f"cycle {account.cycle}" if account.cycle else "at the end"
    about = ", ".join(filter(None, [when, account.provider, "undone" * account.undone]))
    summary = account.summary or ("Not completed." if account.provider else "")
    facts = [f"Flags: {describe(account.flags)}"] if account.flags else []
    if check := account.check:
        facts.append(f"Check ({check.command}) {check.executed.outcome} in {check.executed.seconds:.1f} s")
    if account.exchange:
        facts += [f"Asked: {account.exchange.question}", f"Answered: {account.exchange.answer}"]
    heading = f"{number}. **{as_markdown(account.role)}** ({as_markdown(about)}) {as_markdown(summary)}".rstrip()
    details = (
        ["", *fenced(shorten(printable(account.details), DETAILS_SHOWN)).splitlines(), ""] if account.details else []
    )
    indent = " " * len(f"{number}. ")
    return [heading, *(f"{indent}- {as_markdown(fact)}" for fact in facts), *(f"{indent}{line}" for line in details)]


def _item_lines(items: list[ItemView]) -> list[str]:
    """Those that were not kept come first."""
    listed = sorted(items, key=lambda item: item.status is ItemStatus.KEPT)
    lines = [
        "- " + as_markdown(f"{item.step}/{item.id}: {item.status}. {shorten(item.note, NOTE_SHOWN)}")
        for item in listed[:ITEMS_LISTED]
    ]
    return lines + [f"- and {len(items) - ITEMS_LISTED} more"] * (len(items) > ITEMS_LISTED)


def _pull_request_lines(opened: PullRequest) -> list[str]:
    state = "" if opened.state is PullRequestState.OPEN else f"It was {opened.state}."
    return [f"{opened.url} {as_markdown(opened.waits_for or state)}".rstrip()]


def _markdown(report: RunReport) -> str:
    files = [f"- {change.status} {as_markdown(change.path)}" for change in report.changed_files[:FILES_LISTED]]
    if len(report.changed_files) > FILES_LISTED:
        files.append(f"- and {len(report.changed_files) - FILES_LISTED} more")
    rows = [*((as_markdown(step), usage) for step, usage in report.usage_by_step.items()), ("**Run**", report.usage)]
    table = [
        f"| {name} | {' | '.join(figures(usage.tokens, usage.cost_usd, usage.seconds, partial=usage.partial))} |"
        for name, usage in rows
    ]
    sections = {
        f"Outcome: {report.outcome}": [as_markdown(report.outcome_reason.replace("`", '"'))] if report.outcome else [],
        "Task": [as_markdown(shorten(report.task, TASK_SHOWN)).replace("# ", r"\# ")] if report.task else [],
        "Open risks": [f"- {as_markdown(risk)}" for risk in report.risks] or ["None reported."],
        "Items": _item_lines(report.items),
        "Usage": ["| Step | Tokens | Cost | Time |", "|---|--:|--:|--:|", *table],
        "Changed files": files or ["None."],
        "Work kept apart": [f"- {as_markdown(note)}" for note in report.kept_work],
        "Steps": [line for number, each in enumerate(report.steps, 1) for line in _step_lines(number, each)],
        "Pull request": _pull_request_lines(report.pull_request) if report.pull_request else [],
    }
    parts = [f"## {title}\n\n" + "\n".join(lines) for title, lines in sections.items() if lines]
    return (
        "\n\n".join([f"# {as_markdown(report.team)}, run {report.id}: {report.outcome or report.status}", *parts])
        + "\n"
    )


def compile_report(  # noqa: PLR0913
    run: RunView,
    task: str,
    visits: Sequence[tuple[Visit, Report | None]],
    changes: list[Change],
    state: State,
    *,
    risks: Sequence[str] = (),
) -> RunReport:
    """`risks` are those that no step can settle."""
    reports = {visit.id: report for visit, report in visits if report}
    nodes = {visit.step.id: visit.step for visit, _ in visits}.values()
    steps = [
        _account(visit, reports, nodes).model_copy(update={"undone": state.is_undone(visit)}) for visit, _ in visits
    ]
    settled = [report.settled_risks if report else [] for _, report in visits]
    report = RunReport(
        id=run.id,
        team=run.team,
        task=task,
        status=run.status,
        outcome=run.outcome,
        outcome_reason=run.outcome_reason,
        steps=steps,
        items=run.items,
        changed_files=changes,
        kept_work=run.kept_work,
        usage=run.usage,
        usage_by_step=run.usage_by_step,
        risks=[*risks, *_open_risks(run, list(zip(steps, settled, strict=True)))],
        pull_request=run.pull_request,
    )
    report.markdown = _markdown(report)
    return report
