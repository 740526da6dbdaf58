"""Gemini CLI."""

from collections.abc import Mapping
from pathlib import Path

from teamrun.agents.acp.provider import Acp
from teamrun.agents.cli_settings import read_json
from teamrun.agents.footprint import Folder, Footprint
from teamrun.agents.provider import LaunchRequest
from teamrun.store.files import write_atomically

_FOLDER = Folder(
    default=".gemini",
    moved_by="GEMINI_CLI_HOME/.gemini",
    guarded=(
        *("trustedFolders.json", "trusted_hooks.json", "GEMINI.md"),
        *("hooks/", "skills/", "agents/", "commands/", "extensions/", "policies/", "tmp/bin/"),
    ),
    settings=("settings.json", ".env"),
)
_NO_PERSON = """[[rule]]
toolName = ["ask_user", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
"""


def _arguments(request: LaunchRequest) -> list[str]:
    """Takes away the tools that wait for a person. `--policy` would replace the user's own policies."""
    policy = request.scratch / "gemini-policy.toml"
    write_atomically(policy, _NO_PERSON)
    return [f"--admin-policy={policy}"]


def _trusts(env: Mapping[str, str], repository: Path) -> bool:
    file = _FOLDER.path(env) / "trustedFolders.json"
    rules = read_json(file)
    trusted = [Path(path) for path, rule in rules.items() if rule == "TRUST_FOLDER"]
    trusted += [Path(path).parent for path, rule in rules.items() if rule == "TRUST_PARENT"]
    return env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or any(map(repository.resolve().is_relative_to, trusted))


def _variables(request: LaunchRequest) -> dict[str, str]:
    """Gemini trusts by path, so a worktree elsewhere would not share the trust that its repository has."""
    return {"GEMINI_CLI_TRUST_WORKSPACE": "true"} if _trusts(request.env, request.repository) else {}


class Gemini(Acp):
    def warnings(self, env: Mapping[str, str], repository: Path) -> list[str]:
        found = super().warnings(env, repository)
        if not _trusts(env, repository):
            found.append(
                f"Gemini drops the team tools unless you trust {repository}. Run `gemini` there once to answer."
            )
        return found


GEMINI = Gemini(
    name="gemini",
    title="Gemini",
    command=("gemini", "--acp", "--approval-mode=default"),
    install="npm install -g @google/gemini-cli",
    tested="0.72.0",
    arguments=_arguments,
    variables=_variables,
    needs=Footprint(
        folders=(_FOLDER,),
        hosts=tuple(
            f"{name}.googleapis.com" for name in ("generativelanguage", "cloudcode-pa", "aiplatform", "oauth2")
        ),
        needless=("play.googleapis.com",),
        variables=("GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_*_BASE_URL"),
    ),
)
