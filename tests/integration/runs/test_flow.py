"""Parallel steps, questions, and who plays which step."""

from tests.support.product import chain, step, team, until
from tests.support.repositories import git, worktree_named, write
from tests.support.runs import ANSWER, changed, ended, once_there_is, stall

FAN = [("start", "a"), ("start", "b"), ("a", "last"), ("b", "last"), ("last", "end")]


def _actors(run, *steps):
    """For each step, the conversation and the process that did its work."""
    return [(act["conversation"], act["pid"]) for name in steps for act in run.acts("work", name)]


def test_branches_share_a_tree_and_meet_once(product, project, tmp_path):
    same = {"risks": ["Both say so"]}
    a = step(
        "a", {"run": f"{once_there_is(tmp_path / 'go')}; touch a", "flags": {"ok": True, "v": "1"}, "report": same}
    )
    b = step("b", {"run": "touch b", "flags": {"ok": False, "v": "2"}, "report": same})
    run = product.start(team([a, b, step("last")], FAN), project)
    until(lambda: run.acts("complete", "b"))
    assert not run.briefs("last")
    (tmp_path / "go").touch()

    ended(run)
    (brief,) = run.briefs("last")
    assert "b will write in this same working tree" in run.briefs("a")[0]
    assert brief.index("\na: ") < brief.index("\nb: ")
    assert brief.count("Both say so") == 1
    assert "Flags: ok=false\n" in brief
    assert "- Shared working tree: files changed while the parallel steps ran: a, b" in brief
    assert len({conversation for conversation, _ in _actors(run, "a", "b")}) == 2


def test_a_closed_runs_diff_holds_the_slowest_branch(product, project, tmp_path):
    steps = step("a", {"run": f"{once_there_is(tmp_path / 'go')}; touch a"}), step("b", {"run": "touch b"})
    run = product.start(team(steps, [("start", "a"), ("start", "b"), ("a", "end"), ("b", "end")]), project)
    until(lambda: run.acts("complete", "b"))
    (tmp_path / "go").touch()
    ended(run)
    run.steer("finish")
    write(project, {"afterwards.txt": "the user's\n"})

    assert changed(run) == ["A a", "A b"]
    assert "a: Shared working tree: files changed while the parallel steps ran: a, b" in run.get("report")["risks"]


def test_own_checkouts_see_the_work_and_keep_theirs_out(product, project):
    write(project, {"dirty.txt": "uncommitted\n"})
    a = step(
        "a", {"run": "touch a", "flags": {"needsInput": True}}, ownWorktree=True, check="test -e dirty.txt -a -e a"
    )
    b = step("b", {"run": "touch b"}, ownWorktree=True, check="test -e b -a ! -e a")
    run = product.start(team([a, b, step("last")], FAN), project)

    assert run.wait()["question"]["step"] == "a"
    assert len(run.timeline("check-passed")) == 2
    assert (worktree_named(project, f"{run.id}.a") / "a").exists()
    run.steer("answer", text="Take the left one")
    ended(run)
    assert "Take the left one" in run.briefs("last")[0]
    assert "Shared working tree" not in run.briefs("last")[0]
    assert changed(run, step="b") == ["A b"]
    run.steer("finish")
    assert git(project, "status", "--porcelain") == "?? dirty.txt"
    assert len(git(project, "worktree", "list").splitlines()) == 1


def test_questions_are_answered_onward_or_back(product, project):
    dev = step("dev", {"flags": {"needsInput": True}, "summary": "Which database shall I use for the new table?"})
    edges = [("start", "dev"), ("dev", "ask"), ("ask", "ship", {"go": True}), ("ask", "end", {"go": False})]
    run = product.start(team([dev, ANSWER, step("ship")], [*edges, ("ship", "end")]), project)

    first = run.wait()["question"]
    assert first["text"] == "Which database shall I use for the new table?\n\nGo on?"
    run.steer("answer", text="SQLite", back=True)
    assert run.wait()["question"]["text"] == "Go on?"
    assert run.heard("SQLite")
    assert "no longer open" in run.refusal("answer", text="late", question=first["id"])
    assert "go=true" in run.refusal("answer", text="yes")
    run.steer("answer", text="!ship it", flags={"go": "true"})
    ended(run)
    assert "Their answer: !ship it" in run.briefs("ship")[0]
    assert len(run.briefs("dev")) == 1


def test_a_relay_compacts_relaunches_and_returns(product, project):
    steps = [
        *(step("a"), step("b"), step("c", readOnly=True), step("d", readOnly=True, model="other")),
        *(step("e", readOnly=True, model="other", env={"X": "1"}), step("f", ownWorktree=True)),
    ]
    run = product.start(chain(*steps, compactBetweenSteps=True), project)

    ended(run)
    actors = _actors(run, *"abcdef")
    assert len({conversation for conversation, _ in actors}) == 1
    assert actors[0] == actors[1]
    assert len(set(actors)) == 5
    assert [act["did"] for act in run.acts()][:6] == ["hear", "work", "complete", "compact", "hear", "work"]
    assert len(run.acts("compact")) == 1


def test_each_role_keeps_its_agent_through_a_block(product, project):
    report = {"risks": ["It loses the cart."], "testHints": ["Reload twice."], "details": "Long " * 2000}
    qa = step(
        "qa", {"flags": {"ok": False}, "summary": "It is still wrong, in the way I said before.", "report": report}
    )
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
    run = product.start(team([step("dev"), qa], edges, mode="team", maxCycles=1), project)

    assert "still wrong" in stall(run)["detail"]
    shown = product.cli("show", run.id).stdout
    assert "Risks:\n- It loses the cart.\n\nTest hints:\n- Reload twice." in shown
    assert 100 < shown.count("Long") < 1000
    run.steer("add-cycles", count=1)
    assert run.wait()["status"] == "blocked"
    assert "still wrong" in run.briefs("dev")[1]
    dev, again, judge, judge_again = _actors(run, "dev", "qa")
    assert dev == again != judge == judge_again
