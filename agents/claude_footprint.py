"""What Claude Code needs of the machine."""

import json
import re
import unicodedata
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from teamrun.agents import cli_settings, programs
from teamrun.agents.footprint import Folder, Footprint
from teamrun.domain.sandbox import Additions

_FOLDER = Folder(
    default=".claude",
    moved_by="CLAUDE_CONFIG_DIR",
    guarded=(
        *("remote-settings.json", "CLAUDE.md", "hooks/", "skills/", "agents/", "commands/", "rules/"),
        *("output-styles/", "workflows/", "local/", "backups/", "daemon/", "jobs/"),
        *("plugins/cache/", "plugins/marketplaces/", "plugins/[!d]*"),
        *("settings.*.json", ".claude*.json", ".config*.json", "daemon*.json", "keybindings*.json"),
    ),
    forbidden=(".config.json",),  # it would replace .claude.json, even if empty
    private=("shell-snapshots/", "session-env/", "plugins/data/"),
    settings=("settings.json",),
)
_PROFILES = Folder(default=".config/anthropic", moved_by="XDG_CONFIG_HOME/anthropic", writable=())
_HOSTS = ("api.anthropic.com", "platform.claude.com", "claude.ai", "mcp-proxy.anthropic.com")
_LONGEST_NAME = 200
"""Of a project's folder. Claude Code cuts a longer one short, and adds a hash."""


def footprint(env: Mapping[str, str], repository: Path) -> Footprint:
    state_file = cli_settings.claude_state_file(env)
    state = cli_settings.read_json(state_file)
    project = state.get("projects", {}).get(str(repository.resolve()), {})
    managed = [cli_settings.read_json(file) for file in cli_settings.claude_managed_files(env)]
    cloud = _cloud({**env, **cli_settings.claude_users_variables(env)})
    return Footprint(
        folders=(_FOLDER, _PROFILES),
        hosts=(*_HOSTS, *cloud.hosts),
        needless=("datadoghq.com", "downloads.claude.ai"),
        variables=("ANTHROPIC_*", "CLAUDE_CODE_*", *cloud.variables),
        more_settings=json.dumps([state.get("mcpServers"), project.get("mcpServers"), managed]),
        readable=(state_file, *cloud.readable),
        in_workspace=partial(_own_conversations, env, repository),
    )


def _name_of(project: Path) -> str:
    """A dash stands for each other unit of UTF-16."""
    path = unicodedata.normalize("NFC", str(project.resolve()))
    return re.sub(r"[^A-Za-z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), path)


def _own_conversations(env: Mapping[str, str], repository: Path, workspace: Path) -> Additions:
    """Those of other folders may hold any secret, and the user's own sessions would obey what a step put in memory."""
    projects = _FOLDER.path(env) / "projects"
    own, memory = projects / _name_of(workspace), projects / _name_of(repository) / "memory"
    is_renamed = "CLAUDE_CODE_PROJECT_DIR_NAME" in {*env, *cli_settings.claude_users_variables(env)}
    if is_renamed or len(own.name) > _LONGEST_NAME:
        return Additions()
    try:
        (own / "memory").mkdir(parents=True, exist_ok=True)
    except OSError:  # nor could Claude Code
        return Additions()
    return Additions(
        unreadable=[str(projects)], writable=[str(own)], readable=[str(memory)], unwritable=[str(own / "memory")]
    )


def _cloud(env: Mapping[str, str]) -> Footprint:
    """Where a cloud serves the model, the cloud's login is Claude Code's own."""
    home = programs.home(env)
    if env.get("CLAUDE_CODE_USE_BEDROCK"):
        region = env.get("AWS_REGION", "us-east-1")
        hosts = (f"{service}.{region}.amazonaws.com" for service in ("bedrock", "bedrock-runtime", "sts", "portal.sso"))
        return Footprint(hosts=tuple(hosts), variables=("AWS_*",), readable=(home / ".aws",))
    if env.get("CLAUDE_CODE_USE_VERTEX"):
        model = f"{env.get('CLOUD_ML_REGION', 'global')}-aiplatform.googleapis.com".removeprefix("global-")
        login = env.get("GOOGLE_APPLICATION_CREDENTIALS") or home / ".config/gcloud"
        return Footprint(hosts=(model, "oauth2.googleapis.com"), readable=(Path(login),))
    return Footprint()
