"""A run beside a person and other runs: what it shows, commits and takes back is its own work alone."""

import pytest

from tests.support.product import chain, step, until
from tests.support.repositories import commit, git, write
from tests.support.runs import ANSWER, BUSY, Shell, briefed, changed, complete, ended, once_there_is, stall


def adding(line, name="dev", **fields):
    return step(name, {"run": f"echo {line} >> app.txt"}, **fields)


def append(project, line):
    write(project, {"app.txt": f"{(project / 'app.txt').read_text()}{line}\n"})


def lines(project):
    return (project / "app.txt").read_text().split()


def test_a_run_gets_a_worktree_where_another_has_left_uncommitted_work(product, project):
    idle = product.start(chain(step("dev")), project)
    ended(idle)
    first = product.start(chain(adding("first")), project)
    assert ended(first)["workspace"] == str(project)
    second = product.start(chain(adding("second")), project)
    assert ended(second)["workspace"] != str(project)
    assert f"Run {first.id} has uncommitted work" in second.timeline("workspace")[0]["text"]


def test_a_rewind_keeps_the_work_of_a_person_and_of_a_live_run_and_can_be_undone(product, project, tmp_path):
    ours = product.start(chain(step("dev", {"run": "echo ours >> app.txt; touch ours.txt"})), project)
    ended(ours)
    append(project, "mine")
    waits = {"run": f"echo theirs > theirs.txt; {once_there_is(tmp_path / 'go')}"}
    theirs = product.start(chain(step("dev", waits)), project, workspace="share")
    until((project / "theirs.txt").exists)
    listed = product.cli("rewind", ours.id, "dev", "--dry-run").stdout
    assert all(part in listed for part in ("dev (cycle 1)", "M app.txt", "A ours.txt"))
    assert "theirs" not in listed

    ours.steer("pause")
    assert f"teamrun undo {ours.id}" in product.cli("rewind", ours.id, "dev").stdout
    assert (lines(project), (project / "ours.txt").exists()) == (["one", "mine"], False)
    assert changed(ours) == []
    product.cli("undo", ours.id)
    assert lines(project) == ["one", "ours", "mine"]
    ours.steer("resume")
    assert ended(ours)["path"] == ["dev", "dev"]
    assert changed(ours) == ["M app.txt", "A ours.txt"]
    (tmp_path / "go").touch()
    ended(theirs)
    assert changed(theirs) == ["A theirs.txt"]


def test_an_undo_takes_back_what_the_run_did_after_the_rewind_and_can_be_undone_too(product, project, tmp_path):
    counts = f"echo >> {tmp_path}/tries; echo try-$(wc -l < {tmp_path}/tries) >> app.txt"
    run = product.start(chain(step("dev", {"run": counts})), project)
    ended(run)
    assert "nothing to undo" in run.refusal("undo")
    for action, fields, wanted in (("rewind", {"step": "dev"}, "try-2"), ("undo", {}, "try-1"), ("undo", {}, "try-2")):
        run.steer(action, **fields)
        assert "undo" in ended(run)["controls"]
        assert lines(project) == ["one", wanted]
        assert f"+{wanted}\n" in run.get("diff")["patch"]
    run.steer("finish", merge=True)
    assert git(project, "show", "HEAD:app.txt").split() == ["one", "try-2"]


def test_on_a_terminal_a_rewind_lists_what_it_discards_and_asks(product, project):
    run = product.start(chain(adding("run")), project)
    ended(run)
    run.steer("pause")
    for answer, code, left in (("n", 1, ["one", "run"]), ("y", 0, ["one"])):
        with Shell(product, "rewind", run.id, "dev") as shell:
            shell.expect("M app.txt")
            shell.expect("Rewind?")
            shell.type(f"{answer}\r")
            assert (shell.exit_code(), lines(project)) == (code, left)


def test_a_rewind_that_cannot_keep_a_later_edit_is_refused_and_leaves_the_run_as_it_was(product, project):
    run = product.start(chain(adding("run")), project)
    ended(run)
    write(project, {"app.txt": "one\nrun, as I mended it\n"})
    assert "told apart" in (refusal := run.refusal("rewind", step="dev"))
    assert "app.txt" in refusal
    assert ended(run)["path"] == ["dev"]


def test_edits_made_while_the_run_waits_are_in_no_brief_diff_report_or_commit(product, project):
    product.configure({"autoCommit": True})
    run = product.start(chain(adding("first"), ANSWER, adding("second", "more")), project)
    run.wait()
    append(project, "MINE")
    write(project, {"mine.txt": "MINE\n"})
    run.steer("answer", text="Go on")
    ended(run)
    cancelled = product.start(chain(adding("CANCELLED")), project, workspace="share")
    ended(cancelled)
    cancelled.steer("cancel")

    assert "+first" in (brief := briefed(run, "more"))
    assert "MINE" not in brief + (patch := run.get("diff")["patch"])
    assert "CANCELLED" not in patch
    assert [each["path"] for each in run.get("report")["changedFiles"]] == ["app.txt"]
    assert "Only the run's own lines were committed in app.txt" in run.steer("finish")["message"]
    assert git(project, "show", "HEAD:app.txt").split() == ["one", "first", "second"]
    assert lines(project) == ["one", "first", "MINE", "second", "CANCELLED"]
    assert run.get("diff")["patch"] == patch


def test_a_fix_by_hand_during_a_stall_is_not_the_steps(product, project):
    outcome = {"run": "echo run >> app.txt", "report": {"failed": True}}
    run = product.start(chain(step("dev", outcome)), project)
    assert stall(run)["reason"] == "step-failed"
    write(project, {"mine.txt": "mine\n"})
    run.steer("resume")
    run.wait()
    assert changed(run) == changed(run, step="dev") == ["M app.txt"]


def test_edits_made_while_a_steps_console_is_closed_are_not_the_steps(product, project):
    run = product.start(chain(step("dev", BUSY)), project)
    briefed(run, "dev")
    for number in (1, 2):
        run.until(lambda seen: seen["agents"][0]["console"] == "working")
        append(project, "run")
        run.steer("pause")
        run.steer("close-consoles")
        append(project, f"mine-{number}")
        if number == 1:
            run.steer("resume")
    run.steer("rewind", step="dev")
    assert lines(project) == ["one", "mine-1", "mine-2"]


def test_a_step_that_went_on_after_a_question_is_rewound_whole(product, project):
    run = product.start(chain(step("dev", BUSY)), project)
    briefed(run, "dev")
    agent = run.get()["agents"][0]["id"]
    append(project, "asked")
    complete(run, agent, flags={"needsInput": True})
    run.until(lambda found: found["question"])
    append(project, "mine")
    run.steer("answer", text="Go on", back=True)
    append(project, "answered")
    run.steer("pause")
    run.steer("rewind", step="dev")
    assert lines(project) == ["one", "mine"]


def test_a_fork_commits_its_sources_work_and_none_of_the_persons(product, project):
    source = product.start(chain(adding("first"), ANSWER, adding("second", "more")), project)
    source.wait()
    append(project, "MINE")
    source.steer("answer", text="Go on")
    ended(source)
    fork = product.json("fork", source.id, "more", "--finish")
    assert git(project, "show", f"{fork['branch']}:app.txt").split() == ["one", "first", "second"]


def test_a_persons_commit_during_a_read_only_step_lets_it_go_on(product, project, tmp_path):
    waits = {"run": f"touch {tmp_path}/in; {once_there_is(tmp_path / 'go')}"}
    run = product.start(chain(step("qa", waits, readOnly=True)), project)
    until((tmp_path / "in").exists)
    mine = commit(project, {"app.txt": "my work\n"})
    (tmp_path / "go").touch()
    ended(run)
    assert (git(project, "rev-parse", "HEAD"), changed(run)) == (mine, [])


@pytest.mark.parametrize("person_commits", [False, True])
def test_a_restore_takes_back_only_the_steps_commit_and_can_be_undone(product, project, person_commits):
    run = product.start(chain(step("qa", {"run": "echo qa >> app.txt; git commit -qam QA"}, readOnly=True)), project)
    assert stall(run)["reason"] == "read-only-broken"
    if person_commits:
        commit(project, {"mine.txt": "mine\n"}, "Mine")
    log = git(project, "log", "--format=%s")
    assert len(run.get("discards", action="restore")["commits"]) == (not person_commits)
    run.steer("restore")
    ended(run)
    assert (lines(project), changed(run)) == (["one"], [])
    assert git(project, "log", "--format=%s") == (log if person_commits else "Start")
    run.steer("undo")
    assert (lines(project), git(project, "log", "--format=%s")) == (["one", "qa"], log)
