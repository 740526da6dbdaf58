"""The project, its settings and its skills."""

import re
import subprocess

import pytest

from teamrun.domain.errors import BadInputError, NotFoundError
from teamrun.domain.settings import Settings
from teamrun.store.project import find_project, git_program
from teamrun.store.settings import load_settings
from teamrun.store.skills import find_skill


def test_the_project_is_the_top_of_the_checkout(project, tmp_path):
    assert find_project(project / ".teamrun/teams") == project
    git = ["git", "-C", project, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    linked = tmp_path.resolve() / "linked tree "
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "First"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", "--detach", linked], check=True)
    assert find_project(linked) == linked


def test_a_folder_that_is_no_repository_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="git init"):
        find_project(tmp_path)


def test_a_checkout_that_git_refuses_is_reported_in_gits_words(tmp_path):
    (tmp_path / ".git").write_text("gitdir: gone")
    with pytest.raises(BadInputError, match=r"git cannot work in .*\n.+"):
        find_project(tmp_path)


@pytest.fixture
def load(home, project):
    def load(users="", projects=""):
        home.create()
        home.settings.write_text(users)
        (project / ".teamrun/settings.toml").write_text(projects)
        return load_settings(home, project)

    return load


def test_no_settings_file_is_needed(home, project):
    assert load_settings(home, project) == Settings()


def test_a_project_overrides_only_what_it_sets(load):
    settings = load('\ufeffautoCommit = true\r\nprovider = "codex"\r\n[clocks]\r\nstart = 5', "autoCommit = false")
    assert (settings.auto_commit, settings.provider, settings.clocks.start) == (False, "codex", 5)


def test_a_project_cannot_widen_permissions(load, home):
    with pytest.raises(
        BadInputError, match=f"`permissions` is each user's own choice.*{re.escape(str(home.settings))}"
    ):
        load(projects='permissions = "full"')


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("auto_commit = true", "Did you mean 'autoCommit'"),
        (
            "[accounts.work]\nprovider = 'claude'\nevn = {}",
            "`accounts.work.evn` is not a known key. Did you mean 'env'",
        ),
        ("permissions = 'all'\nmaxAgents = 0", r"must be 'workspace', 'ask' or 'full'.*\n.*`maxAgents` must be"),
        ("\nprovider = claude", "not valid TOML.*line 2"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=["spelling", "nested", "values", "syntax", "deep"],
)
def test_bad_settings_are_refused_with_the_remedy(load, text, words):
    with pytest.raises(BadInputError, match=words):
        load(text)


def test_a_projects_skill_hides_a_global_one(home, project):
    own, shared = project / ".teamrun/skills/review/SKILL.md", home.skills / "deploy/SKILL.md"
    for file in (own, shared, home.skills / "review/SKILL.md"):
        file.parent.mkdir(parents=True)
        file.write_text("Look closely.")
    assert find_skill(home, project, "deploy") == shared
    assert find_skill(home, project, "review") == own
    with pytest.raises(NotFoundError, match=r"Did you mean 'review'\? To add it, write .*reveiw/SKILL.md"):
        find_skill(home, project, "reveiw")


def test_git_is_not_taken_from_the_dependencies_of_a_project_elsewhere(tmp_path):
    folders = [tmp_path / "app" / ".venv" / "bin", tmp_path / "app" / "node_modules" / ".bin", tmp_path / "bin"]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "git").touch(0o755)
    (folders[0].parent / "pyvenv.cfg").touch()
    assert git_program(tmp_path, {"PATH": ":".join(map(str, folders))}) == str(tmp_path / "bin" / "git")
