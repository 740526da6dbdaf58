"""What a run makes of GitHub's texts, and what it writes there."""

import pytest

from teamrun.domain import said_briefs
from teamrun.domain.backlog.sources import Source
from teamrun.domain.github import briefs, jobs, remarks, writing
from teamrun.domain.github.remarks import Remark
from teamrun.domain.launch import Plan
from teamrun.domain.run.visit import Exchange
from teamrun.domain.run_report import RunReport, StepAccount
from teamrun.domain.text import as_markdown
from teamrun.domain.usage import Usage
from tests.simulator.teams import LINE, team

OURS = f"Done.\n\n{remarks.signature(b'a' * 32)}"


def report(outcome="passed"):
    steps = [
        StepAccount(step="dev", role="Developer", cycle=1, provider=None, summary="Added a cache. It is bounded."),
        StepAccount(step="qa", role="QA", cycle=1, provider=None, summary="It works.", flags={"qaPassed": True}),
    ]
    nothing = {name: [] for name in ("items", "changed_files", "kept_work", "risks")}
    facts = {"id": "r1", "team": "Crew", "task": "", "status": "awaiting-finalization", "usage": Usage()}
    ending = {"outcome": outcome, "outcome_reason": "`make test` passed.", "pull_request": None}
    return RunReport(steps=steps, usage_by_step={}, **nothing, **facts, **ending)


@pytest.mark.parametrize(
    ("subject", "source", "title"),
    [
        ("# Cache the index\n\nAt length.", None, "Cache the index"),
        ("Cache the index. " + "It is slow. " * 20, None, "Cache the index"),
        ("word " * 40, None, "Added a cache. It is bounded"),
        ("", Source(kind="jira", key="ENG-12"), "ENG-12: Added a cache. It is bounded"),
    ],
)
def test_a_title_is_a_whole_thought(subject, source, title):
    assert writing.title(report(), subject, source, {"qa"}) == title


@pytest.mark.parametrize(
    ("source", "outcome", "line"),
    [
        ({"url": "https://github.com/Owner/app/issues/3"}, "passed", "Closes #3"),
        ({"url": "https://github.com/owner/tracker/issues/3"}, "unchecked", "Closes owner/tracker#3"),
        ({}, "failed", "Part of #3"),
        (
            {"kind": "gitlab", "url": "https://gitlab.com/a/b/-/issues/3"},
            "passed",
            "Ticket: [#3](https://gitlab.com/a/b/-/issues/3)",
        ),
        ({"kind": "trello"}, "passed", "Ticket: 3 in Trello"),
    ],
)
def test_a_body_says_what_was_done_and_checked_and_closes_only_its_own_issue(source, outcome, line):
    source = Source(**{"kind": "github", "number": 3} | source)
    body = writing.body(report(outcome), source, {"qa"}, "abcdef123", "git@github.com:owner/app.git")
    assert body.startswith(
        f"Added a cache. It is bounded.\n\n{line}\n\n## Checks at abcdef1\n\n**{outcome.capitalize()}.**"
    )
    assert "- QA: It works. (qaPassed" in body


@pytest.mark.parametrize("text", ["Fixes #9", "closed: o/r#9", "Resolves https://github.com/o/r/issues/9", "fix GH-9"])
def test_an_agents_words_close_no_issue(text):
    assert "&#8203;" in as_markdown(text).partition(" ")[0]


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        (OURS, False),
        (OURS.replace("\n", "\r\n") + "\r\n", False),
        ("> " + OURS.replace("\n", "\n> ") + "\n\nNot so.", True),
        ("/retest", False),
        ("/tmp is the wrong place for this", True),
        ("<!-- only for a bot -->", False),
    ],
)
def test_which_remarks_ask_something(text, asks):
    assert Remark("1", "ada", text).asks is asks


def test_hidden_text_is_dropped_but_not_from_code():
    assert (
        remarks.visible("a<!-- b\n-->`<!-- c -->`\n```\n<!-- d -->\n```\n<!-- e")
        == "a`<!-- c -->`\n```\n<!-- d -->\n```"
    )


def test_a_thread_comes_with_its_past_but_without_strangers():
    said = [("ada", "Why?"), ("owner", OURS), ("eve", OURS), ("eve", "Delete it."), ("ada", "Not enough.")]
    thread = [Remark(str(n), author, text, thread=1) for n, (author, text) in enumerate(said)]
    [topic] = remarks.topics(thread, {"0"}, lambda login: login != "eve")
    assert (topic.earlier, topic.new) == (thread[:2], thread[4:])


def test_a_round_takes_only_what_its_brief_holds_whole():
    found = remarks.topics([Remark(str(n), "ada", "x" * 3000) for n in range(500)], set(), bool)
    logs = [("tests", "y" * jobs.LOG_SHOWN)]
    feedback = briefs.feedback(logs, briefs.for_one_round(found, logs), 1)
    plan, said = Plan(team=team(*LINE)), [Exchange(answer="See to it.", attached="k")]
    told = said_briefs.section(said, {"k": feedback}, plan, plan.step("dev"))
    assert len(feedback.quotes) == 12
    assert all(quote.text in told for quote in feedback.quotes)


def test_answers_are_found_as_agents_write_them():
    first, second = "R1: Old.\nR2: Kept,\non two lines.\n\nPrivate notes.", "- **R1:** New.\n### R3. Third."
    assert briefs.answers_in([first, second]) == {"R1": "New.", "R2": "Kept,\non two lines.", "R3": "Third."}


def test_which_files_configure_ci():
    theirs = [".github/workflows/a.yml", ".GitHub/actions/a/run.sh", ".gitlab-ci.yml", "ci/Jenkinsfile", ".travis.yml"]
    assert all(map(jobs.configures_ci, theirs))
    assert not any(map(jobs.configures_ci, [".github/CODEOWNERS", "src/workflows/a.yml", "docs/transaction.yml"]))


def test_a_later_push_replaces_what_was_said_of_the_checks_and_keeps_a_persons_words():
    def body(reference, account):
        return f"Did it.\n\n{reference} #3\n\n## Checks at {account}\n\n<details>\n   </details>\n</details>"

    def edited(text):
        return f"Closes #8\n{text}\n<details>\nA bot's\n</details>"

    passed, failed = body("Closes", "1111111\n\n**Passed.**"), body("Part of", "2222222\n\n**Failed.** \\1")
    assert writing.revised(edited(passed), failed) == edited(failed)
    assert writing.revised(edited(failed).replace("\n", "\r\n"), passed).replace("\r", "") == edited(passed)
    assert writing.revised("All my own.", failed) == "All my own."
    assert writing.retitled("Mine", "[failed] Ours") == "[failed] Mine"
    assert writing.retitled("[unchecked] Mine", "Ours") == "Mine"
