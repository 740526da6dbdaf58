"""The account of a run: what each step did, its checks, what it cost, and the risks left open."""

import re
from collections.abc import Iterable, Mapping, Sequence

from teamrun.domain.amounts import figures
from teamrun.domain.checks import CheckResult
from teamrun.domain.flags import Flags, describe
from teamrun.domain.graph import label
from teamrun.domain.model import Model
from teamrun.domain.publishing import PullRequest
from teamrun.domain.report import Report
from teamrun.domain.run.state import Status
from teamrun.domain.run.view import RunView
from teamrun.domain.run.visit import Exchange, Visit
from teamrun.domain.snapshot import Change
from teamrun.domain.team import AgentStep, Node
from teamrun.domain.text import one_line, shorten
from teamrun.domain.usage import Usage

FILES_LISTED = 100
TASK_SHOWN = 2000


class StepAccount(Model):
    step: str
    role: str
    cycle: int
    provider: str | None
    summary: str | None
    """None for a step that has not completed, and for a wait step."""
    flags: Flags = {}
    check: CheckResult | None = None
    risks: list[str] = []
    exchange: Exchange | None = None


class RunReport(Model):
    id: str
    team: str
    task: str
    status: Status
    steps: list[StepAccount]
    changed_files: list[Change]
    kept_work: list[str]
    usage: Usage
    usage_by_step: dict[str, Usage]
    risks: list[str]
    """Those of each step's last cycle, and what the run itself knows to be amiss."""
    pull_request: PullRequest | None
    markdown: str = ""


def _account(visit: Visit, reports: Mapping[int, Report], steps: Iterable[Node]) -> StepAccount:
    step, handoff, report = visit.step, visit.outgoing, reports.get(visit.id)
    provider = step.provider if isinstance(step, AgentStep) else None
    account = StepAccount(step=step.id, role=label(step, steps), cycle=visit.cycle, provider=provider, summary=None)
    if handoff and visit.agent:
        account.summary, account.flags, account.check = handoff.sources[0].summary, handoff.flags, visit.check
        account.risks = [*(report.risks if report else ()), *handoff.risks]
    if handoff and handoff.exchanges and handoff.exchanges != visit.incoming.exchanges:
        account.exchange = handoff.exchanges[-1]
    return account


def _open_risks(run: RunView, steps: list[StepAccount], *, tree_changed: bool) -> list[str]:
    last = {account.step: account for account in steps}.values()
    risks = [f"{account.role}: {risk}" for account in last for risk in account.risks]
    checks = {account.role: account.check.executed for account in last if account.check}
    risks += [f"The last check of {role} {check.outcome}." for role, check in checks.items() if not check.passed]
    if tree_changed:
        risks.append("The tree has changed since the last passing check.")
    return list(dict.fromkeys(filter(None, [run.setbacks, *risks, *(stall.meaning for stall in run.stalls)])))


def _line(text: str) -> str:
    """Text that stays text: no markup, and on GitHub no mention of a person."""
    plain = re.sub(r"[\\`*_\[\]<>|~&]", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<!\w)@(?=\w)", "@&#8203;", plain)


def _step_lines(number: int, account: StepAccount) -> list[str]:
    about = ", ".join(filter(None, [f"cycle {account.cycle}", account.provider]))
    summary = account.summary or ("Not completed." if account.provider else "")
    facts = [f"Flags: {describe(account.flags)}"] if account.flags else []
    if check := account.check:
        facts.append(f"Check ({check.command}) {check.executed.outcome} in {check.executed.seconds:.1f} s")
    if account.exchange:
        facts += [f"Asked: {account.exchange.question}", f"Answered: {account.exchange.answer}"]
    heading = f"{number}. **{_line(account.role)}** ({_line(about)}) {_line(summary)}".rstrip()
    indent = " " * len(f"{number}. ")
    return [heading, *(f"{indent}- {_line(fact)}" for fact in facts)]


def _markdown(report: RunReport) -> str:
    files = [f"- {change.status} {_line(change.path)}" for change in report.changed_files[:FILES_LISTED]]
    if len(report.changed_files) > FILES_LISTED:
        files.append(f"- and {len(report.changed_files) - FILES_LISTED} more")
    rows = [*((_line(step), usage) for step, usage in report.usage_by_step.items()), ("**Run**", report.usage)]
    table = [
        f"| {name} | {' | '.join(figures(usage.tokens, usage.cost_usd, usage.seconds, partial=usage.partial))} |"
        for name, usage in rows
    ]
    sections = {
        "Task": [_line(shorten(report.task, TASK_SHOWN)).replace("#", r"\#")] if report.task else [],
        "Open risks": [f"- {_line(risk)}" for risk in report.risks] or ["None reported."],
        "Usage": ["| Step | Tokens | Cost | Time |", "|---|--:|--:|--:|", *table],
        "Changed files": files or ["None."],
        "Work kept apart": [f"- {_line(note)}" for note in report.kept_work],
        "Steps": [line for number, each in enumerate(report.steps, 1) for line in _step_lines(number, each)],
        "Pull request": [report.pull_request.url] if report.pull_request else [],
    }
    parts = [f"## {title}\n\n" + "\n".join(lines) for title, lines in sections.items() if lines]
    return "\n\n".join([f"# {_line(report.team)}, run {report.id}: {report.status}", *parts]) + "\n"


def compile_report(
    run: RunView,
    task: str,
    visits: Sequence[tuple[Visit, Report | None]],
    changes: list[Change],
    *,
    tree_changed: bool,
) -> RunReport:
    """`tree_changed`: the workspace is no longer what its last passing check measured."""
    reports = {visit.id: report for visit, report in visits if report}
    nodes = {visit.step.id: visit.step for visit, _ in visits}.values()
    steps = [_account(visit, reports, nodes) for visit, _ in visits]
    report = RunReport(
        id=run.id,
        team=run.team,
        task=task,
        status=run.status,
        steps=steps,
        changed_files=changes,
        kept_work=run.kept_work,
        usage=run.usage,
        usage_by_step=run.usage_by_step,
        risks=_open_risks(run, steps, tree_changed=tree_changed),
        pull_request=run.pull_request,
    )
    report.markdown = _markdown(report)
    return report
