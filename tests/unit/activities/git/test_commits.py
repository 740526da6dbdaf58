import pytest

from teamrun.activities.git import Committed, GitError, commit_run, snapshot
from tests.support.repositories import ODD_NAMES, build, commit, git, stage, write
from tests.unit.activities.git.helpers import committer, everything, hook, shell_environment
from tests.unit.activities.git.one_step import commit_step, rewind, since, take_back, trail_of


def test_only_the_runs_files_are_committed(any_user):
    root = any_user.root
    fingerprint, baseline = any_user.fingerprint(), snapshot(root)
    assert commit_step(root, baseline, "Do it", shell_environment()) == Committed(None, [], [])
    files = sorted(["app.txt", *(f"run/{name}" for name in ODD_NAMES)])
    write(root, dict.fromkeys(files, "by the run\n"))
    done = commit_step(any_user.start, baseline, "Do it", shell_environment())
    assert done == Committed(git(root, "rev-parse", "HEAD"), files, [])
    assert commit_step(root, baseline, "Do it", shell_environment()) == done
    assert git(root, "status", "--short", "app.txt", "run") == ""
    assert any_user.fingerprint() == fingerprint


def test_a_file_that_was_ignored_before_the_run_stays_out_and_is_named(root):
    baseline = snapshot(root)
    write(root, {".gitignore": ""})
    (root / "app.txt").unlink()
    done = commit_step(root, baseline, "Do it", shell_environment())
    assert (done.files, done.left_dirty) == ([".gitignore", "app.txt"], [".env"])


def test_of_a_file_that_was_dirty_the_runs_lines_are_committed(root):
    commit(root, {"app.txt": "one\ntwo\n"})
    stage(root, {"app.txt": "mine\ntwo\n"})
    baseline = snapshot(root)
    write(root, {"app.txt": "mine\ntwo\nrun\n"})
    assert commit_step(root, baseline, "Do it", shell_environment()).left_to_others == ["app.txt"]
    assert [git(root, "show", f"{at}:app.txt") for at in ("HEAD", "")] == ["one\ntwo\nrun", "mine\ntwo\nrun"]


def test_changes_to_lines_that_a_person_had_not_committed_are_refused_until_they_are(root):
    baseline, files = snapshot(root), ["edited.txt", "staged-new.txt", "tool.sh"]
    write(root, dict.fromkeys([*files, "app.txt"], "both\n"))
    trail, untouched = trail_of(baseline, since(baseline)), everything(root)
    with pytest.raises(GitError, match=f"cannot be told apart .* in {', '.join(files)}"):
        commit_run(root, trail, "Do it", committer())
    assert everything(root) == untouched
    commit(root, dict.fromkeys(files, "both\n"))
    assert commit_run(root, trail, "Do it", committer()).files == ["app.txt"]


def test_a_submodules_pointer_is_committed_and_its_files_are_named(tmp_path):
    root = build("submodules", tmp_path).root
    baseline = snapshot(root)
    commit(root / "vendor/lib", {"committed.txt": "x\n"})
    write(root, {"vendor/lib/clean.txt": "by the run\n"})
    done = commit_step(root, baseline, "Do it", shell_environment())
    assert (done.files, done.left_dirty) == (["vendor/lib"], ["vendor/lib/clean.txt"])


def test_hooks_run_as_the_user_under_exactly_the_given_environment(root, tmp_path, monkeypatch):
    baseline, env = snapshot(root), shell_environment(GIVEN="yes", GIT_AUTHOR_NAME="From Env", GIT_DIR="/absent")
    monkeypatch.setenv("OF_THE_SERVICE", "leaked")
    hook(root, "pre-commit", f"echo $GIVEN $OF_THE_SERVICE $(git diff --cached --name-only) > '{tmp_path}/seen'")
    write(root, {"app.txt": "by the run\n"})
    commit_step(root, baseline, "# $(not a command)", env)
    assert (tmp_path / "seen").read_text() == "yes app.txt\n"
    assert git(root, "log", "-1", "--format=%an/%cn %s") == "From Env/Ada User # $(not a command)"


@pytest.mark.parametrize(
    ("script", "complaint"), [("echo lint says no; exit 1", "lint says no"), ("git add --all", "nothing was committed")]
)
def test_a_hook_that_fails_or_takes_the_users_work_leaves_everything_in_place(root, script, complaint):
    baseline = snapshot(root)
    write(root, {"app.txt": "by the run\n"})
    hook(root, "pre-commit", script)
    untouched = everything(root)
    with pytest.raises(GitError, match=complaint):
        commit_step(root, baseline, "Do it", shell_environment())
    assert everything(root) == untouched


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_nothing_is_committed_or_rewound_in_the_middle_of_an_operation(root, operation):
    git(root, "commit", "--quiet", "--all", "--message", "Tidy")
    git(root, "branch", "other")
    commit(root, {"app.txt": "one\n"})
    git(root, "switch", "--quiet", "other")
    commit(root, {"app.txt": "two\n"})
    baseline = snapshot(root)
    git(root, operation, "main", check=False)
    assert snapshot(root).tree != baseline.tree
    with pytest.raises(GitError, match=f"middle of a {operation}"):
        commit_step(root, baseline, "Do it", shell_environment())
    with pytest.raises(GitError, match=f"middle of a {operation}"):
        rewind(baseline)


def test_the_undoing_of_a_rewound_commit_is_committed(root):
    baseline = snapshot(root)
    commit(root, {"app.txt": "a wrong turn\n"})
    step = since(baseline, undone=True)
    take_back(step)
    trail = trail_of(baseline, step, since(step.after, undone=True))
    assert commit_run(root, trail, "Do it", committer()).files == ["app.txt"]
    assert git(root, "diff", baseline.head, "HEAD") == ""


def test_a_commit_that_the_user_took_back_is_not_made_again(root):
    commit(root, {"app.txt": "the user's\n"})
    baseline = snapshot(root)
    git(root, "reset", "--quiet", "--soft", "HEAD^")
    assert commit_step(root, baseline, "Do it", shell_environment()).commit is None
