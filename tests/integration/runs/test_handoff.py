"""What the next agent hears, and when a completion counts."""

from tests.support.product import chain, step, team, until
from tests.support.repositories import git, write
from tests.support.runs import BUSY, briefed, call, changed, complete, ended, mcp, once_there_is, stall


def test_a_brief_holds_the_report_and_what_git_saw(product, project):
    write(project, {"RULES.md": "Indent with care.\n", ".teamrun/skills/review/SKILL.md": "Read twice.\n"})
    write(project, {"app.txt": "one\nthe user's line\n", "mine.txt": "the user's\n"})
    report = {"touchedAreas": ["claimed.txt"], "risks": ["It may leak"], "testHints": ["Try -v"], "details": "A spec"}
    dev = step("dev", {"run": "echo added >> app.txt; echo new > new.txt", "report": report}, {"run": "seq 9000 > big"})
    outcomes = {"flags": {"ok": False}}, {"flags": {"ok": "true"}}
    qa = step("qa", *outcomes, role="QA", instructions="Write tests.", skills=["review"], readOnly=True)
    edges = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"ok": False}), ("qa", "end", {"ok": True})]
    run = product.start(team([dev, qa], edges, mode="team", conventions="RULES.md"), project, task="/add a flag")

    assert ended(run)["path"] == ["dev", "qa", "dev", "qa"]
    first, second = run.briefs("qa")
    for part in ("You are QA", "/add a flag", "Write tests.", "Indent with care.", "skills/review/SKILL.md"):
        assert part in first
    assert ("You are QA" in second, "Indent with care." in second) == (True, False)
    for part in ("It may leak", "Try -v", "A spec", "read-only", "You join late", "ok (values that count"):
        assert part in first
    files = first.partition("## changedFiles")[2]
    assert "M app.txt\nA new.txt\n" in files
    assert " the user's line\n+added" in files
    assert "mine.txt" not in files
    assert "claimed.txt" not in files
    assert "too large to include: read it with team_read_diff" in second
    assert changed(run, step="dev", cycle=1) == ["M app.txt", "A new.txt"]
    assert changed(run, step="dev") == ["A big"]
    assert changed(run, step="qa") == []


def test_a_completion_is_refused_with_what_to_mend_and_counts_once(product, project, tmp_path):
    dev = step("dev", {"run": f"{once_there_is(tmp_path / 'go')}; echo late > late.txt", "complete": False})
    edges = [("start", "dev"), ("dev", "qa", {"isReady": True}), ("dev", "end", {"isReady": False}), ("qa", "end")]
    run = product.start(
        team([dev, step("qa", {"run": once_there_is(tmp_path / "qa"), **BUSY, "seconds": 0})], edges, mode="team"),
        project,
    )
    briefed(run, "dev")
    schema = next(t for t in mcp(run, "dev", "tools/list")["tools"] if t["name"] == "team_complete_step")["inputSchema"]
    assert (schema["properties"]["featureSummary"]["minLength"], schema["properties"]["risks"]["maxItems"]) == (40, 20)

    for report, advice in [
        ({"featureSummary": "Done."}, "at least 40"),
        ({"featureSummary": "x" * 1501}, "at most 1500"),
        ({"risks": ["r"] * 21}, "risks"),
        ({"testHints": ["x" * 601]}, "at most 600"),
        ({"details": "x" * 100_001}, "details"),
        ({"flags": {f"f{n}": True for n in range(21)}}, "at most 20"),
        ({"changedFiles": ["a"]}, "changedFiles"),
        ({"flags": {"is_ready": True}}, "isReady"),
        ({}, "isReady"),
    ]:
        assert advice in complete(run, "dev", refused=True, **report)

    accepted = complete(run, "dev", flags={"isReady": True})
    briefed(run, "qa")
    assert complete(run, "dev", flags={"isReady": True}) == accepted
    second = complete(run, "dev", flags={"isReady": False}, refused=True)
    assert "The run is on qa" in second
    assert "loop-back" in second
    assert "isReady=false" in run.timeline("ignored")[-1]["text"]

    (tmp_path / "go").touch()
    until(lambda: run.timeline("late-edit"))
    assert changed(run, step="dev") == ["A late.txt"]
    assert "dev changed files after completing: late.txt" in call(run, "qa", "team_get_context")
    (tmp_path / "qa").touch()
    until(lambda: run.heard("changed files after completing: late.txt"))
    assert run.get()["path"] == ["dev", "qa"]


def test_work_can_move_to_a_worktree_and_nowhere_else(product, project, tmp_path):
    moved = tmp_path.resolve() / "moved"
    git(project, "worktree", "add", "-b", "side", moved)
    stray = step("stray", {"report": {"workspaceCwd": str(tmp_path)}})
    mover = step("mover", {"run": f"echo x > {moved}/there.txt", "report": {"workspaceCwd": str(moved)}})
    run = product.start(chain(stray, mover, step("last", {"run": "echo y > last.txt"})), project, task="")

    assert ended(run)["workspace"] == str(moved)
    assert "workspaceCwd was refused" in run.briefs("mover")[0].partition("Risks:")[2]
    assert "A there.txt" in run.briefs("last")[0]
    assert "## Task" not in run.briefs("stray")[0]
    assert changed(run) == ["A last.txt", "A there.txt"]
    assert not (project / "last.txt").exists()


def test_a_person_hands_off_a_manual_a_failed_and_a_silent_step(product, project):
    steps = step("a"), step("b", {"report": {"failed": True}}), step("c", {"complete": False}), step("d")
    edges = [("start", "a"), ("a", "b"), ("b", "c"), ("c", "d", {"more": True}), ("c", "end", {"more": False})]
    run = product.start(team(steps, [*edges, ("d", "end")]), project, handoff="manual")

    assert stall(run)["reason"] == "manual-handoff"
    assert not run.briefs("b")
    run.steer("handoff")
    assert stall(run)["reason"] == "step-failed"
    run.steer("handoff")
    assert stall(run)["reason"] == "no-completion"
    assert len(run.heard("You ended your turn without completing")) == 2
    assert "--to STEP or --flag" in run.refusal("handoff")
    run.steer("handoff", flags={"more": "true"})
    assert "before it completed" in briefed(run, "d")
    assert stall(run)["step"] == "d"
    run.steer("handoff", to="end")
    ended(run)
