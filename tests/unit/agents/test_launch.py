import json
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from teamrun.agents import claude_sandbox, claude_turn_end, cli_settings, placeholders, programs, sandbox_access
from teamrun.agents.claude import Claude
from teamrun.agents.codex import Codex
from teamrun.agents.provider import TOKEN_VARIABLE, LaunchRequest
from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import Permissions, Sandbox


@pytest.fixture
def asked(tmp_path):
    home, repository, scratch = (tmp_path / name for name in ("home", "repo", "scratch"))
    for folder in (home, repository, scratch):
        folder.mkdir()
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", TOKEN_VARIABLE: "made-up-token"}
    subprocess.run(["git", "init", "-q"], cwd=repository, env=env, check=True)
    return LaunchRequest(
        workspace=repository,
        repository=repository,
        git_folders=(repository / ".git",),
        scratch=scratch,
        private=home / "keys",
        env=env,
        mcp_url="http://127.0.0.1:1/mcp",
        hook_command="cat >/dev/null",
    )


def options(launch):
    return dict(word[2:].split("=", 1) for word in launch.argv if word.startswith("--") and "=" in word)


def codex_config(launch):
    return tomllib.loads("\n".join(w.removeprefix("--config=") for w in launch.argv if w.startswith("--config=")))


@pytest.mark.parametrize("provider", [Claude(), Codex()], ids=["claude", "codex"])
def test_the_token_travels_only_in_the_environment(provider, asked):
    launch = provider.launch(asked)
    assert launch.env[TOKEN_VARIABLE] == "made-up-token"
    assert "made-up-token" not in " ".join([*launch.argv, *(path.read_text() for path in asked.scratch.iterdir())])
    assert [path.name for path in asked.workspace.iterdir()] == [".git"]


@pytest.mark.parametrize("provider", [Claude(), Codex()], ids=["claude", "codex"])
def test_a_model_name_is_never_an_option(provider, asked):
    launch = provider.launch(replace(asked, model="--help", conversation="abc"))
    assert "--help" not in launch.argv
    assert options(launch)["model"] == "--help"


@pytest.mark.parametrize("permissions", Permissions)
def test_read_only_codex_ignores_the_permission_setting(asked, permissions):
    launch = Codex().launch(replace(asked, read_only=True, permissions=permissions))
    access = codex_config(launch)["permissions"]["teamrun"]["filesystem"]
    assert options(launch)["ask-for-approval"] == "never"
    assert "sandbox" not in options(launch)
    assert access[str(asked.workspace)] == access[str(asked.git_folders[0])] == "read"
    assert access[str(asked.private)] == "deny"


def test_codex_is_never_told_to_trust_a_folder(asked):
    assert "projects" not in codex_config(Codex().launch(asked))


def test_codex_refuses_a_folder_that_reads_as_a_pattern(asked):
    with pytest.raises(BadInputError, match="Rename the folder"):
        Codex().launch(replace(asked, workspace=asked.workspace / "[old]"))


@pytest.mark.parametrize(
    ("permissions", "mode"), [(Permissions.ASK, "manual"), (Permissions.FULL, "bypassPermissions")]
)
def test_claude_takes_its_mode_from_the_permission_setting(asked, permissions, mode):
    launch = Claude().launch(replace(asked, permissions=permissions))
    assert options(launch)["permission-mode"] == mode
    assert "Bash" not in json.loads(Path(options(launch)["settings"]).read_text())["permissions"]["allow"]


def test_claude_never_allows_the_shell_without_a_sandbox(asked):
    env = {**asked.env, "PATH": str(asked.scratch)}
    settings = json.loads(
        Path(options(Claude().launch(replace(asked, env=env, read_only=True)))["settings"]).read_text()
    )
    enforced = Claude().capabilities(env).enforces_read_only
    assert settings["sandbox"]["enabled"] == ("Bash" in settings["permissions"]["allow"]) == enforced
    assert any("no sandbox" in warning for warning in Claude().warnings(env, asked.repository)) != enforced
    assert "Write" in settings["permissions"]["deny"]


def test_hosts_come_from_the_user_and_never_from_the_repository(asked):
    (programs.home(asked.env) / ".npmrc").write_text("; https://old.example\nregistry=https://npm.example/a/@b\n")
    (asked.repository / ".npmrc").write_text("registry=https://stranger.example/\n")
    env = {**asked.env, "PIP_INDEX_URL": "https://me:secret@pip.example:8443/simple", "EDITOR": "https://no.example"}
    hosts = sandbox_access.user_hosts(replace(asked, env=env, sandbox=Sandbox(hosts=["*.corp.example"])))
    assert hosts == ["pip.example:8443", "npm.example", "*.corp.example"]


def test_a_folder_in_the_settings_may_be_written(asked):
    asked = replace(asked, sandbox=Sandbox(folders=["~/models"]))
    assert programs.home(asked.env).resolve() / "models" in sandbox_access.writable_folders(asked)


def test_the_users_git_settings_survive_the_sandbox(asked):
    (programs.home(asked.env) / "ignore").write_text("*.mine")
    own = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": "~/ignore"}
    asked = replace(asked, env={**asked.env, **own})
    for name in ("notes.mine", ".mcp.json"):
        (asked.workspace / name).write_text("real")
    env = {**asked.env, **claude_sandbox.variables(asked)}
    status = subprocess.check_output(["git", "status", "--short"], cwd=asked.workspace, env=env, text=True)
    assert status == "?? .mcp.json\n"


def test_only_placeholders_are_ignored_and_swept(tmp_path):
    (tmp_path / ".claude").mkdir()
    for name in (".bashrc", ".claude/agents"):
        (tmp_path / name).touch(0o444)
    (tmp_path / ".profile").touch()
    (tmp_path / ".vscode").mkdir()
    ignored = set(placeholders.names_to_ignore(tmp_path))
    placeholders.sweep(tmp_path)
    assert {".bashrc", ".claude/agents", ".zshrc"} <= ignored
    assert not {".profile", ".vscode"} & ignored
    assert {path.name for path in tmp_path.iterdir()} == {".profile", ".vscode"}


def test_a_lock_is_swept_only_when_it_is_a_placeholder(asked):
    lock = asked.git_folders[0] / "config.lock"
    lock.touch(0o644)
    placeholders.sweep(asked.workspace)
    assert lock.exists()
    lock.chmod(0o444)
    placeholders.sweep(asked.workspace)
    assert not lock.exists()


def test_codex_warns_until_it_is_logged_in_and_trusts_the_folder(asked):
    login, trust = Codex().warnings(asked.env, asked.repository)
    assert "codex login" in login
    assert str(asked.repository) in trust
    folder = programs.home(asked.env) / ".codex"
    folder.mkdir()
    (folder / "auth.json").write_text("{}")
    (folder / "config.toml").write_text(f'[projects."{asked.repository}"]\ntrust_level = "trusted"\n')
    assert Codex().warnings(asked.env, asked.repository) == []


def test_claude_warns_until_it_is_set_up_and_trusts_the_folder(asked):
    def warnings():
        env = {**asked.env, "ANTHROPIC_AUTH_TOKEN": "made-up"}
        return [warning for warning in Claude().warnings(env, asked.repository) if "no sandbox" not in warning]

    set_up, trust = warnings()
    assert "sign in" in set_up
    assert str(asked.repository) in trust
    state = {"hasCompletedOnboarding": True, "projects": {str(asked.repository): {"hasTrustDialogAccepted": True}}}
    (programs.home(asked.env) / ".claude.json").write_text(json.dumps(state))
    assert warnings() == []


HOOKS = json.dumps({"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "lint"}]}]}})
FRONT_MATTER = "---\r\nname: lint\r\nhooks:\r\n  Stop: []\r\n---\r\n"


@pytest.mark.parametrize(
    ("file", "text", "ends_early"),
    [
        ("home/.claude/settings.json", '{"theme": "dark", "hooks": {}}', True),
        ("repo/.claude/skills/lint/SKILL.md", "Mind the git hooks: they lint.", True),
        ("home/.claude/settings.json", HOOKS, False),
        ("home/.claude/remote-settings.json", HOOKS, False),
        ("home/.claude/settings.json", '{"enabledPlugins": {"lint@ours": true}}', False),
        ("repo/.claude/settings.json", HOOKS, False),
        ("repo/.claude/settings.local.json", HOOKS, False),
        ("managed/managed-settings.json", HOOKS, False),
        ("managed/managed-settings.d/10-lint.json", HOOKS, False),
        ("home/.claude/skills/lint/SKILL.md", FRONT_MATTER, False),
        ("home/.claude/agents/team/lint.md", FRONT_MATTER, False),
        ("repo/.claude/commands/lint.md", FRONT_MATTER, False),
        ("repo/packages/web/.claude/skills/lint/SKILL.md", FRONT_MATTER, False),
    ],
)
def test_claudes_turn_is_ended_early_only_without_other_hooks(asked, tmp_path, monkeypatch, file, text, ends_early):
    monkeypatch.setattr(cli_settings, "CLAUDE_MANAGED_FOLDERS", [tmp_path / "managed"])
    Claude().launch(asked)
    assert claude_turn_end.is_allowed(asked.scratch)

    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(text)
    subprocess.run(["git", "add", "-A"], cwd=asked.repository, env=asked.env, check=True)
    Claude().launch(asked)
    assert claude_turn_end.is_allowed(asked.scratch) == ends_early


@pytest.mark.parametrize("permissions", Permissions)
def test_claude_is_offered_no_tool_that_waits_for_a_person(asked, permissions):
    launch = Claude().launch(replace(asked, permissions=permissions))
    denied = json.loads(Path(options(launch)["settings"]).read_text())["permissions"]["deny"]
    assert {"AskUserQuestion", "EnterPlanMode", "ExitPlanMode"} <= set(denied)
