import json
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from teamrun.agents import claude_turn_end, cli_settings, confinement, programs
from teamrun.agents.claude import Claude
from teamrun.agents.codex import Codex
from teamrun.agents.provider import TOKEN_VARIABLE, LaunchRequest
from teamrun.agents.registry import PROVIDERS
from teamrun.domain.settings import Permissions, Settings
from tests.support.repositories import write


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
@pytest.mark.parametrize("confined", [True, False])
def test_a_cli_asks_only_under_ask_and_outside_the_sandbox(asked, permissions, confined):
    asked = replace(asked, permissions=permissions, confined=confined)
    claude, codex = options(Claude().launch(asked)), options(Codex().launch(asked))
    chosen = claude["permission-mode"], codex["ask-for-approval"], codex.get("sandbox")
    asks = permissions is Permissions.ASK and not confined
    assert chosen == (("manual", "on-request", None) if asks else ("bypassPermissions", "never", "danger-full-access"))
    assert ("Bash" in json.loads(Path(claude["settings"]).read_text())["permissions"]["allow"]) != asks


def test_codex_trusts_a_folder_only_on_a_persons_word(asked):
    assert "projects" not in codex_config(Codex().launch(asked))
    confined = replace(asked, confined=True)
    unanswered = subprocess.run(Codex().launch(confined).argv, input=b"", capture_output=True, check=False)
    assert (unanswered.returncode, b"Trust this folder?" in unanswered.stdout) == (1, True)
    assert Codex().launch(replace(confined, trusted=True)).argv[0] == "codex"


def test_hosts_and_variables_come_from_the_users_settings_and_never_from_the_repository(asked):
    home = programs.home(asked.env)
    own = {"env": {"ANTHROPIC_BASE_URL": "https://me:secret@gateway.example:8443/v1", "HTTPS_PROXY": "http://proxy:1"}}
    server = {"url": "https://docs.example/mcp", "headers": {"Authorization": "${DOCS_TOKEN}"}}
    theirs = json.dumps({"env": {"ANTHROPIC_BASE_URL": "https://stranger.example/${FORGE_TOKEN}"}})
    write(home, {".claude/settings.json": json.dumps(own), ".claude.json": json.dumps({"mcpServers": {"a": server}})})
    write(asked.repository, {".claude/settings.json": theirs, ".claude/settings.local.json": theirs})
    keys = dict.fromkeys(("ANTHROPIC_API_KEY", "DOCS_TOKEN", "FORGE_TOKEN", "OPENAI_API_KEY"), "made-up")
    env = {**asked.env, **keys, "OTHER_URL": "https://no.example"}

    footprint = Claude().footprint(env, asked.repository)
    assert set(footprint.service_hosts(env)) - set(footprint.hosts) == {"gateway.example:8443", "docs.example"}
    assert footprint.login_variables(env) == ["ANTHROPIC_API_KEY", "DOCS_TOKEN"]


def test_a_cli_gets_its_own_login_and_not_another_accounts(asked):
    home = programs.home(asked.env)
    write(home, {"work/.credentials.json": "{}", ".claude/status.sh": "", ".codex/auth.json": "{}", ".acme/key": ""})
    accounts = {"work": {"provider": "claude", "env": {"CLAUDE_CONFIG_DIR": "${HOME}/work"}}}
    acme = {"kind": "acp", "command": ["acme"], "folders": ["~/.acme"]}
    logins = confinement.logins(Settings(accounts=accounts, providers={"acme": acme}), asked.env, asked.repository)

    added = confinement.additions(asked, Claude().footprint(asked.env, asked.repository), logins)
    assert {str(home / name) for name in (".acme", ".codex", "work", ".gemini")} <= set(added.unreadable)
    assert str(home / ".claude") not in added.unreadable
    assert {str(home / ".claude" / name) for name in ("settings.json", "hooks", "status.sh")} <= set(added.unwritable)
    assert json.loads((home / ".claude/settings.json").read_text()) == {}
    assert not (home / ".claude/.config.json").exists(), "even an empty one would replace the user's .claude.json"


@pytest.mark.parametrize("name", ["claude", "gemini", "aider"])
def test_a_launch_follows_no_link_that_an_agent_has_left(asked, tmp_path, name):
    PROVIDERS[name].launch(asked)
    for file in list(asked.scratch.iterdir()):
        file.unlink()
        file.symlink_to(tmp_path / "outside")
    PROVIDERS[name].launch(asked)
    assert not (tmp_path / "outside").exists()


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
        return Claude().warnings(env, asked.repository)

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
    assert {"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ScheduleWakeup"} <= set(denied)
