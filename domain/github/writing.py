"""What a run writes on GitHub: its pull request's title and body, and its replies."""

import re
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import quote, urlsplit

from teamrun.domain.backlog.sources import Source
from teamrun.domain.flags import describe
from teamrun.domain.github.remarks import Owed
from teamrun.domain.run.state import Outcome
from teamrun.domain.run_report import RunReport, StepAccount
from teamrun.domain.text import as_markdown, one_line, printable, shorten

TITLE_LENGTH = 100
SUMMARIES_SHOWN = 10
RISKS_SHOWN = 30
ANSWER_LENGTH = 1500
MAX_BODY = 60_000
"""GitHub takes 65,536 characters."""
_MARK = re.compile(r"^\[(unchecked|failed|unfinished)\] ")
_ACCOUNT = re.compile(r"^## Checks at [0-9a-f]{7}\s.*?(^</details>|\Z)", re.DOTALL | re.MULTILINE)
_ISSUE = re.compile(r"^(?:Closes|Part of) (\S*#\d+)(?=\r?$)", re.MULTILINE)


def _first_sentence(text: str) -> str:
    line = one_line(printable(text).strip().partition("\n")[0]).removeprefix("# ")
    return line if len(line) <= TITLE_LENGTH else re.split(r"(?<=[.!?]) ", line, maxsplit=1)[0]


def _last_accounts(report: RunReport) -> list[StepAccount]:
    return list({each.step: each for each in report.steps if each.summary and not each.undone}.values())


def _made(report: RunReport, readers: Collection[str]) -> list[StepAccount]:
    """The steps of the team itself that wrote the work. A team step speaks for its copies."""
    return [each for each in _last_accounts(report) if each.step not in readers and "/" not in each.step]


def title(report: RunReport, subject: str, source: Source | None, readers: Collection[str]) -> str:
    """The task's `subject` if that makes a title, else what the first step says that it did."""
    summaries = (each.summary or "" for each in _made(report, readers))
    candidates = [each.removesuffix(".") for each in map(_first_sentence, (subject, *summaries)) if each]
    words = next((each for each in candidates if len(each) <= TITLE_LENGTH), next(iter(candidates), report.team))
    key = f"{one_line(source.key)}: " if source and source.key and source.key not in words else ""
    mark = "" if report.outcome is Outcome.PASSED else f"[{report.outcome or 'unfinished'}] "
    return f"{mark}{key}{shorten(words, TITLE_LENGTH)}"


def _reference(source: Source, remote_url: str, *, is_whole: bool) -> str:
    """GitHub closes an issue that the body names after `Closes`, when the pull request is merged."""
    if source.kind != "github" or source.number is None:
        name = as_markdown(source.label)
        if source.url:
            return f"Ticket: [{name}]({quote(source.url, safe=':/?&=%#')})"
        return name and f"Ticket: {name.removeprefix('#')} in {source.kind.capitalize()}"  # GitHub would link a #3
    repository = quote("/".join(urlsplit(source.url or "").path.split("/")[1:3]))
    ours = re.search(rf"[:/]{re.escape(repository)}(\.git)?/?$", remote_url, re.IGNORECASE)
    return f"{'Closes' if is_whole else 'Part of'} {'' if ours else repository}#{source.number}"


def _verdict(report: RunReport) -> str:
    reason = as_markdown(report.outcome_reason.replace("`", '"')) or "The run has not reached an end."
    return f"**{(report.outcome or 'unfinished').capitalize()}.** {reason}"


def body(report: RunReport, source: Source | None, readers: Collection[str], commit: str, remote_url: str) -> str:
    """`readers` are the steps that change nothing. `remote_url` says which repository the pull request is in."""
    reviews = [
        f"- {as_markdown(f'{each.role}: {each.summary}' + (f' ({describe(each.flags)})' if each.flags else ''))}"
        for each in _last_accounts(report)
        if each.step in readers and each.flags
    ]
    sections = {
        f"Checks at {commit[:7]}": [_verdict(report), "", *reviews[:SUMMARIES_SHOWN]],
        "Open risks": [f"- {as_markdown(risk)}" for risk in report.risks[:RISKS_SHOWN]],
    }
    is_whole = report.outcome in {Outcome.PASSED, Outcome.UNCHECKED}
    parts = [
        *(as_markdown(each.summary or "").lstrip("# ") for each in _made(report, readers)[:SUMMARIES_SHOWN]),
        _reference(source, remote_url, is_whole=is_whole) if source else "",
        *(f"## {name}\n\n" + "\n".join(lines).strip() for name, lines in sections.items() if lines),
        f"<details>\n<summary>The report of teamrun run {report.id}</summary>\n\n{report.markdown}\n</details>",
    ]
    return shorten("\n\n".join(filter(None, parts)), MAX_BODY)


def retitled(there: str, new: str) -> str:
    """The title that is `there`, which a person may have edited, with the outcome's mark of the new one."""
    mark = _MARK.match(new)
    return (mark[0] if mark else "") + _MARK.sub("", there)


def revised(there: str, new: str) -> str:
    """The body that is `there`, with the new one's checks, risks and report. The text around those stays."""
    if account := _ACCOUNT.search(new):
        there = _ACCOUNT.sub(lambda _: account[0], there, count=1)
    if issue := next(reversed(list(_ISSUE.finditer(new[: account.start()] if account else ""))), None):
        there = _ISSUE.sub(lambda found: issue[0] if found[1] == issue[1] else found[0], there)
    return there


def reply(owed: Sequence[Owed], answers: Mapping[str, str], summary: str, footnote: str) -> str:
    """In a thread, or for all the remarks outside any. Where an answer is lacking, the step's `summary` stands in."""
    lacking = f"The team left no answer to this one. Its summary: {summary}"
    parts = []
    for each in owed:
        if not each.thread:
            parts.append(f"> {as_markdown(f'{each.author}: {each.excerpt}')}")
        parts.append(as_markdown(shorten(answers.get(each.label, lacking), ANSWER_LENGTH)))
    return shorten("\n\n".join(parts), MAX_BODY) + f"\n\n<sub>{footnote}</sub>"


def footnote(before: str, now: str, *, has_passed: bool) -> str:
    checked = "its check passed" if has_passed else "no check has passed on it"
    news = "Nothing was changed" if before == now else f"Pushed {now[:7]}, and {checked}"
    return f"Written by an agent, with teamrun. {news}."
