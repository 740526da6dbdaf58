"""Puts a whole CLI under the policy, with its commands, hooks and MCP servers."""

from dataclasses import replace

from teamrun.activities.environment import confined_environment, withheld_variables
from teamrun.activities.resources import Resources
from teamrun.activities.sandbox.policies import policy_of
from teamrun.activities.sandbox.runs import grants_of
from teamrun.agents import confinement
from teamrun.agents.provider import LaunchRequest, Provider
from teamrun.domain.sandbox import Policy
from teamrun.domain.settings import Permissions, Settings
from teamrun.domain.team import AgentStep
from teamrun.host.messages import OutsideServer
from teamrun.host.sandbox.availability import why_unavailable
from teamrun.store import environments
from teamrun.store.skills import original_folders

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_SET_INSIDE = (*_PROXIES, *map(str.lower, _PROXIES), "NODE_USE_ENV_PROXY", "TMPDIR")


def is_confined(settings: Settings, *, read_only: bool) -> bool:
    """Under `ask` a person decides, and Codex's prompts come from a sandbox of its own, which cannot be nested."""
    if not settings.sandbox.enabled:
        return False
    if settings.permissions is Permissions.FULL:
        return read_only and why_unavailable() is None
    return read_only or settings.permissions is Permissions.WORKSPACE


def confine(
    resources: Resources, run: str, step: AgentStep, provider: Provider, request: LaunchRequest
) -> tuple[LaunchRequest, Policy, list[OutsideServer]]:
    """The request as it holds inside the sandbox, the policy, and the servers that stay outside. It blocks."""
    home, settings = resources.home, resources.settings(run)
    shell, own = environments.load(home, run), provider.footprint(request.env, request.repository)
    account = settings.accounts.get(step.account or "")
    login = [*own.login_variables(request.env), *(account.env if account else ())]
    withheld = withheld_variables(shell, settings, login)

    for folder in request.readable:  # a sandbox can open only what exists
        folder.mkdir(parents=True, exist_ok=True)
    additions = confinement.additions(request, own, confinement.logins(settings, shell, request.repository))
    additions.unwritable += map(str, original_folders(home, run, request.workspace))
    servers, outside = confinement.relayed(request)
    grants = grants_of(resources, run)
    grants.sockets = [*grants.sockets, *(server.socket for server in outside)]
    policy = policy_of(home, shell, request.workspace, grants, read_only=request.read_only, additions=additions)
    env, names = confined_environment(request.env, withheld, step), (*_SET_INSIDE, *policy.variables)
    return replace(request, env=env, servers=servers, sandbox_variables=names), policy, outside
