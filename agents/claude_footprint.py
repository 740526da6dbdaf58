"""What Claude Code needs of the machine."""

import json
from collections.abc import Mapping
from pathlib import Path

from teamrun.agents import cli_settings, programs
from teamrun.agents.footprint import Folder, Footprint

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
