"""Messages, notes and the other tools of an agent."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from tests.support.product import chain, step, until
from tests.support.repositories import write
from tests.support.runs import BUSY, briefed, call, calling, ended, mcp, once_there_is, stall


def test_an_agent_writes_along_the_graph_and_is_answered_in_mid_step(product, project):
    calls = [
        calling("team_roster"),
        calling("team_send", to="Docs", text="Out of reach"),
        calling("team_post_note", text="We use port 80."),
        calling("team_ask", to="qa", text="/which tests?"),
        calling("team_read_inbox"),
    ]
    steps = step("dev", {"calls": calls}), step("qa", role="QA", readOnly=True), step("docs", role="Docs")
    run = product.start(chain(*steps, mode="team"), project)

    ended(run)
    roster, stray, _, asked, inbox = (run.acts(f"call {number}")[0]["answer"] for number in range(5))
    assert [(each["role"], each["readOnly"], each["youMayWrite"]) for each in json.loads(roster)] == [
        ("dev", False, False),
        ("QA", True, True),
        ("Docs", False, False),
    ]
    assert "You may write to: QA." in stray
    assert "End your turn" in asked
    assert "from QA:\nA scripted reply" in inbox
    (question,) = run.heard("/which tests?")
    for part in ("You have no step to do now", "Catch up", "read-only", "1 new note"):
        assert part in question
    assert not run.timeline("nudged")
    assert [each["sender"] for each in run.get("messages")] == ["dev", "QA"]
    assert len(run.timeline("tool")) >= len(calls)


def test_free_form_messages_are_budgeted_and_wait_for_a_busy_console(product, project, tmp_path):
    dev = step("dev", {"run": once_there_is(tmp_path / "go")})
    run = product.start(chain(dev, step("a"), step("b"), step("c"), mode="team", freeForm=True), project)
    briefed(run, "dev")

    assert "one teammate" in call(run, "dev", "team_send", to=["a", "b"], text="?", expectsReply=True, refused=True)
    assert "a, b, c" in call(run, "dev", "team_send", to=["a", "b", "c"], text="Hello all")
    assert "already sent" in call(run, "dev", "team_send", to="a", text="Hello all", refused=True)
    until(lambda: len(run.heard("Hello all")) == 3)
    assert "no step to complete" in call(run, "c", "team_complete_step", featureSummary="x" * 40, refused=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: call(run, name, "team_send", to="dev", text=f"At once from {name}"), "abc"))
    for number in range(11):
        call(run, "a", "team_send", to="dev", text=f"Number {number}.")
    assert "12 messages" in call(run, "a", "team_send", to="dev", text="One too many", refused=True)
    assert not run.heard("At once")

    (tmp_path / "go").touch()
    until(lambda: run.heard("Number 10."))
    assert len(run.heard("At once")) == 3
    assert re.findall(r"Number (\d+)", "".join(run.heard())) == [str(number) for number in range(11)]
    ended(run)


def test_a_teammate_that_does_not_answer_is_reminded_and_then_named(product, project, tmp_path):
    dev = step("dev", {"run": once_there_is(tmp_path / "go"), "complete": False})
    run = product.start(chain(dev, step("qa", role="QA"), mode="team", freeForm=True), project)
    run.until(lambda found: len(found["agents"]) == 2)
    for number in range(12):  # with its budget spent, no reply of its gets through
        call(run, "qa", "team_send", to="dev", text=f"Chatter {number}")
    call(run, "dev", "team_ask", to="QA", text="Well?")
    (tmp_path / "go").touch()

    held = stall(run)
    assert (held["reason"], held["step"]) == ("no-reply", "qa")
    assert len(run.heard("is waiting for your reply")) == 2
    assert not run.timeline("nudged")
    run.steer("resume")
    until(lambda: run.heard("QA does not answer. Go on without it."))


def test_the_reading_tools_page(product, project):
    steps = (
        step("dev", {"run": "seq 8000 > long.txt"}, instructions="Dev's own words"),
        step("qa", BUSY, instructions="Judge"),
    )
    run = product.start(chain(*steps, mode="team"), project)
    briefed(run, "qa")

    context = call(run, "qa", "team_get_context")
    assert json.loads(context.partition("\n")[0]) == {
        "role": "qa",
        "step": "qa",
        "cycle": 1,
        "completed": False,
        "stalled": None,
    }
    assert "Judge" in context
    assert "Dev's own words" not in context
    run.steer("pause")
    assert '"reason": "paused"' in call(run, "qa", "team_get_context")
    assert "dev completed" in call(run, "qa", "team_read_timeline")
    assert "dev completed" not in call(run, "qa", "team_read_timeline", last=1)

    assert call(run, "qa", "team_read_diff", since="step") == "Nothing has changed."
    write(project, {"later.txt": "later\n"})
    assert "long.txt" not in call(run, "qa", "team_read_diff", since="step")
    whole, offset = "", "0"
    while offset:
        header, _, page = call(run, "qa", "team_read_diff", offset=int(offset)).partition("\n\n")
        whole, offset = whole + page, header.partition("with offset ")[2].rstrip(".")
    assert whole.startswith("A later.txt\nA long.txt\n")
    assert whole.rstrip().endswith("".join(f"\n+{number}" for number in range(1, 8001)))

    call(run, "dev", "team_post_note", text="first " + "é" * 25_000 + " last")
    assert "1 new note" in call(run, "qa", "team_read_inbox")
    header, _, tail = call(run, "qa", "team_read_notes").partition("\n\n")
    total = int(header.rstrip(".").rpartition(" ")[2])
    assert header == f"Notes: characters {total - 20_000} to {total} of {total}."
    assert tail == "é" * 19_993 + " last\n\n"
    assert call(run, "qa", "team_read_notes", maxBytes=3, offset=3, **{"from": "head"}).endswith(
        f"3 to 6 of {total}.\n\ndev"
    )
    assert call(run, "qa", "team_read_inbox") == "No messages."


def test_a_relay_has_no_teammates(product, project):
    run = product.start(chain(step("dev", BUSY)), project)
    briefed(run, "dev")

    assert "team_send" not in {tool["name"] for tool in mcp(run, "dev", "tools/list")["tools"]}
    assert "no such tool" in call(run, "dev", "team_send", to="qa", text="Hello", refused=True)
