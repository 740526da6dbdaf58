"""A run's work beside the work of others, in one checkout and in one file."""

import pytest

from teamrun.activities.git import GitError, commit_run, diff, inspect_read_only, own_work, reversal_of, snapshot
from teamrun.activities.git.publishing import carried_along, commit_aside
from teamrun.activities.git.remote_branches import read_remote
from teamrun.domain.spans import Span, shared_with
from tests.support.repositories import build, commit, contents, git, initialize, stage, write
from tests.unit.activities.git.helpers import committer, everything
from tests.unit.activities.git.one_step import as_read_only_step, since, take_back, trail_of

FIRST = "app.txt as committed\n"


def step(root, files):
    before = snapshot(root)
    write(root, files)
    return since(before)


def append(root, text, path="app.txt"):
    write(root, {path: (root / path).read_bytes() + text.encode()})


def appending(root, text, path="app.txt"):
    before = snapshot(root)
    append(root, text, path)
    return since(before)


def added_lines(root, *spans):
    work = own_work(root, trail_of(spans[0].before, *spans), snapshot(root))
    lines = diff(root, work.before, work.after).patch.split("\n")
    return [line[1:] for line in lines if line[:1] == "+" and line[:3] != "+++"]


def finish(root, *spans):
    return commit_run(root, trail_of(spans[0].before, *spans), "Do it", committer())


def aside(root, *spans):
    trail = trail_of(spans[0].before, *spans)
    return commit_aside(root, run="run", trail=trail, now=snapshot(root), message="Do it", committer=committer())


@pytest.fixture
def spans(root):
    """The run and a person take turns to add a line."""
    first = appending(root, "run 1\n")
    append(root, "mine 1\n")
    second = appending(root, "run 2\n")
    append(root, "mine 2\n")
    return first, second


def test_the_diff_and_both_commits_hold_only_the_runs_lines(root, spans):
    assert added_lines(root, *spans) == ["run 1", "run 2"]
    assert git(root, "show", f"{aside(root, *spans).commit}:app.txt") == FIRST + "run 1\nrun 2"
    git(root, "add", "app.txt")
    done = finish(root, *spans)
    assert (done.files, done.left_to_others) == (["app.txt"], ["app.txt"])
    assert git(root, "show", "HEAD:app.txt") == FIRST + "run 1\nrun 2"
    assert git(root, "show", ":app.txt") + "\n" == (root / "app.txt").read_text()
    assert (root / "app.txt").read_text() == FIRST + "run 1\nmine 1\nrun 2\nmine 2\n"


def test_a_rewind_keeps_the_persons_lines_and_can_be_undone(root, spans):
    files, before = contents(root), snapshot(root)
    assert take_back(*spans)[0] == ["app.txt"]
    assert (root / "app.txt").read_text() == FIRST + "mine 1\nmine 2\n"
    take_back(since(before))
    assert contents(root) == files


def test_a_commit_follows_one_that_took_half_of_the_work(root):
    first = appending(root, "run 1\n")
    append(root, "mine 1\n")
    git(root, "commit", "--quiet", "--message", "Mine", "app.txt")
    append(root, "mine 2\n")
    finish(root, first, appending(root, "run 2\n"))
    assert git(root, "show", "HEAD:app.txt") == FIRST + "run 1\nmine 1\nrun 2"


def test_changes_to_the_same_line_are_refused_by_name(root):
    first = step(root, {"app.txt": "run 1\n", "fine.txt": "fine\n"})
    write(root, {"app.txt": "mine\n"})
    second = step(root, {"app.txt": "mine, and run 2\n"})
    untouched = everything(root)
    for operation in (
        lambda: take_back(first, second),
        lambda: finish(root, first, second),
        lambda: aside(root, first, second),
    ):
        with pytest.raises(GitError, match=r"cannot be told apart .* in app\.txt\. "):
            operation()
    assert everything(root) == untouched
    assert own_work(root, trail_of(first.before, first, second), second.after).mixed == ["app.txt"]


def test_a_rewind_spares_a_folder_that_took_a_deleted_files_place(root):
    before = snapshot(root)
    (root / "app.txt").unlink()
    span = since(before)
    write(root, {"app.txt/mine": "mine\n"})
    with pytest.raises(GitError, match=r"app\.txt/mine"):
        take_back(span)


def test_a_merged_file_keeps_its_line_endings(tmp_path):
    root = build("conversions", tmp_path).root
    span = appending(root, "run\r\n", "crlf.txt")
    append(root, "mine\r\n", "crlf.txt")
    take_back(span)
    assert (root / "crlf.txt").read_bytes() == b"one\r\ntwo\r\nmine\r\n"


def test_a_draft_that_a_step_moves_is_not_committed_and_goes_back_with_later_edits(root):
    before = snapshot(root)
    (root / "tool.sh").rename(root / "docs/tool.sh")
    span = since(before)
    done = finish(root, span)
    assert (done.commit, done.left_dirty) == (None, ["docs/tool.sh"])
    append(root, "mine\n", "docs/tool.sh")
    assert take_back(span)[0] == ["docs/tool.sh", "tool.sh"]
    assert (root / "tool.sh").read_text() == "#!/bin/sh\nmine\n"


def test_a_file_that_the_person_threw_away_is_no_longer_the_runs_work(root):
    span = step(root, {"kept.txt": "kept\n", "leak.txt": "secret\n"})
    (root / "leak.txt").unlink()
    assert (added_lines(root, span), aside(root, span).files, finish(root, span).files) == (
        ["kept"],
        ["kept.txt"],
        ["kept.txt"],
    )


def test_parallel_steps_count_to_the_last_snapshot_whichever_is_named_first(root):
    before = snapshot(root)
    write(root, {"app.txt": "half done\n", "other.txt": "other\n"})
    quick = since(before)
    write(root, {"app.txt": "done\n"})
    slow = since(before)
    assert added_lines(root, slow, quick) == added_lines(root, quick, slow) == ["done", "other"]


def test_what_changed_while_another_run_was_at_work_too_is_not_rewound(root):
    ours = snapshot(root)
    write(root, {"ours.txt": "ours\n"})
    theirs = step(root, {"theirs.txt": "theirs\n"})
    spans = [since(ours)]
    with pytest.raises(GitError, match=r"in theirs\.txt\. "):
        reversal_of(spans, snapshot(root), shared_with(spans, [theirs]))


def test_a_branch_that_is_checked_out_during_a_step_is_not_its_work(root):
    git(root, "switch", "--quiet", "--create", "private")
    commit(root, {"private.txt": "customer data\n"})
    git(root, "switch", "--quiet", "main")
    before = snapshot(root)
    append(root, "run\n")
    git(root, "switch", "--quiet", "private")
    span = since(before)
    assert (added_lines(root, span), aside(root, span).files) == (["run"], ["app.txt"])
    with pytest.raises(GitError, match="git switch main"):
        finish(root, span)
    git(root, "switch", "--quiet", "main")
    assert finish(root, span).files == ["app.txt"]


@pytest.mark.parametrize("command", ["merge --no-edit origin/main", "rebase origin/main", "pull --rebase origin main"])
def test_what_comes_from_a_remote_during_a_step_is_not_its_work_and_its_own_commit_is(tmp_path, command):
    theirs, root = initialize(tmp_path / "theirs"), initialize(tmp_path / "ours")
    commit(theirs, {"app.txt": "1\n2\n3\n4\n5\n"})
    git(root, "remote", "add", "origin", theirs)
    git(root, "pull", "origin", "main")
    before = snapshot(root)
    commit(root, {"app.txt": "1\n2\n3\n4\n5\nrun\n", "own.txt": "own\n"})
    commit(theirs, {"app.txt": "theirs\n1\n2\n3\n4\n5\n", "theirs.txt": "theirs\n"})
    git(root, "fetch", "origin")
    git(root, *command.split())
    assert added_lines(root, span := since(before)) == ["run", "own"]
    assert take_back(span)[0] == ["app.txt", "own.txt"]
    assert (root / "app.txt").read_text() == "theirs\n1\n2\n3\n4\n5\n"


def test_a_persons_commit_during_a_read_only_step_is_not_the_steps(root):
    before = snapshot(root)
    commit(root, {"app.txt": "mine\n", "edited.txt": "edited further\n"})
    found = inspect_read_only(before, snapshot(root))
    assert (found.tracked, found.untracked, found.head_moved) == ([], [], False)


@pytest.mark.parametrize("person_commits", ["before", "after", "after the step"])
def test_a_restore_never_takes_a_persons_commit_away(root, person_commits):
    def person(moment):
        if moment == person_commits:
            commit(root, {"mine.txt": "mine\n"}, "Mine")

    before = snapshot(root)
    person("before")
    stage(root, {"app.txt": "by the step\n"})
    as_read_only_step(root, "commit", "--message", "Not read-only", "app.txt")
    person("after")
    span = Span(before=before, after=snapshot(root), read_only=True)
    person("after the step")
    assert take_back(span, heads=True)[0] == ["app.txt"]
    assert "Mine" in git(root, "log", "--format=%s")
    assert [(root / name).read_text() for name in ("app.txt", "mine.txt")] == [FIRST, "mine\n"]


def test_a_restore_names_the_commit_that_it_takes_and_an_undo_brings_it_back(root):
    before = snapshot(root)
    stage(root, {"app.txt": "by the step\n"})
    as_read_only_step(root, "commit", "--message", "Not read-only", "app.txt")
    span = since(before, read_only=True)
    assert reversal_of([span], span.after, heads=True).commits == [git(root, "log", "-1", "--format=%h %s")]
    take_back(span, heads=True)
    take_back(since(span.after, read_only=True), heads=True)
    assert snapshot(root) == span.after


def test_no_commit_of_a_private_branch_is_pushed(root, tmp_path):
    def origin():
        return read_remote(root, "origin", committer().env)

    git(root, "remote", "add", "origin", initialize(tmp_path / "remote", "--bare"))
    git(root, "push", "--quiet", "origin", "main")
    start = commit(root, {"app.txt": "ahead of the remote\n"})
    assert carried_along(root, origin(), start, start, "main") == 1
    git(root, "switch", "--quiet", "--create", "private")
    private = commit(root, {"private.txt": "customer data\n"})
    git(root, "update-ref", "refs/remotes/origin/private", private)  # as a step could
    with pytest.raises(GitError, match="started from private, which is not on origin"):
        carried_along(root, origin(), private, private, "private")
    git(root, "switch", "--quiet", "--create", "teamrun/run")
    with pytest.raises(GitError, match=r"1 unpushed commit\(s\) of private"):
        carried_along(root, origin(), commit(root, {"run.txt": "run\n"}), start, "main")
