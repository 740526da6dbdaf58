"""What this machine has for running teams, and what to mend. It starts nothing and fetches nothing."""

import os
import socket
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from teamrun.activities import git
from teamrun.activities.sandbox.policies import is_wanted
from teamrun.agents import browser, programs
from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.provider import Provider
from teamrun.agents.registry import default_provider, providers
from teamrun.agents.scripted import NAME as SCRIPTED
from teamrun.domain.errors import TeamrunError
from teamrun.domain.kept_settings import KeptSettings
from teamrun.domain.model import Model
from teamrun.domain.settings import Settings
from teamrun.service.agents.providers import ProviderView, list_providers
from teamrun.service.runs.sandboxing import describe_sandbox
from teamrun.service.temporal import embedded
from teamrun.store.home import Home
from teamrun.store.project import find_project_if_any, git_program
from teamrun.store.settings import load_settings

CONNECT_SECONDS = 30


class Check(Model):
    name: str
    ok: bool
    required: bool
    """Whether a failure keeps every run from starting."""
    detail: str
    """What was found, or what to do."""


class ProviderHealth(ProviderView):
    version: str | None
    tested_version: str | None
    problems: list[str]


class Diagnosis(Model):
    ok: bool
    checks: list[Check]
    providers: list[ProviderHealth]


def _check(name: str, look: Callable[[], str], *, required: bool = True) -> Check:
    try:
        return Check(name=name, ok=True, required=required, detail=look())
    except TeamrunError as error:
        return Check(name=name, ok=False, required=required, detail=str(error))


def _git(folder: Path, env: Mapping[str, str]) -> str:
    if version := programs.version(git_program(folder, env), env):
        return version
    raise TeamrunError("git is not on PATH. Install it.")


def _temporal(home: Home, env: Mapping[str, str]) -> str:
    if address := env.get("TEMPORAL_ADDRESS"):
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except (OSError, ValueError, OverflowError) as error:
            raise TeamrunError(f"{address} does not answer ({error}). Start it, or mend TEMPORAL_ADDRESS.") from None
        return f"your server at {address}"
    if not embedded.is_wanted(env):
        return "the server of your Temporal profile, not contacted"
    program = embedded.binary(home, env, fetch=False)
    if not program.exists():
        return f"embedded; {embedded.VERSION} is fetched from conda-forge at the first start"
    if programs.version(program.absolute(), env):  # not shown: conda-forge's build calls itself 0.0.0-DEV
        return f"embedded, {program}"
    raise TeamrunError(f"{program} does not run. Remove it, or name another in TEAMRUN_TEMPORAL_BINARY.")


def _browser(env: Mapping[str, str]) -> str:
    browser.find_node("node", env)
    return browser.find_browser(env)


def _default_cli(settings: Settings, env: Mapping[str, str]) -> str:
    name, known = default_provider(settings, env), providers(settings)
    if not name:
        raise TeamrunError(
            "No tested agent CLI is on PATH. Install one, or name another as `provider` in the settings."
        )
    if name not in known or not known[name].installed(env):
        raise TeamrunError(f'Your default provider, "{name}", is not installed. Install it, or change `provider`.')
    if problem := known[name].why_unusable(env):
        raise TeamrunError(problem)
    return f"{name} is the default"


def _health(view: ProviderView, provider: Provider, env: Mapping[str, str], repository: Path) -> ProviderHealth:
    bridged = provider if isinstance(provider, Bridged) else None
    found = [provider.why_unusable(env), *provider.warnings(env, repository)] if view.installed else []
    return ProviderHealth(
        **dict(view),
        version=programs.version(bridged.program if bridged else view.name, env) if view.installed else None,
        tested_version=bridged and bridged.tested,
        problems=list(filter(None, found)),
    )


def diagnose(home: Home, folder: Path, env: Mapping[str, str]) -> Diagnosis:
    checks = [_check("git", lambda: _git(folder, env))]
    project = find_project_if_any(folder) if checks[0].ok else None
    checks.append(_check("settings", lambda: f"permissions: {load_settings(home, project).permissions}"))
    settings = load_settings(home, project) if checks[-1].ok else Settings()
    settings = KeptSettings.of(settings, str(project)).over(settings)
    env = programs.outside(project, env) if project else env
    checks += [
        _check("temporal", lambda: _temporal(home, env)),
        _check("agents", lambda: _default_cli(settings, env)),
        _check("sandbox", lambda: describe_sandbox(settings, env), required=is_wanted(settings)),
        _check("browser", lambda: _browser(env), required=False),
    ]
    repository, known = git.layout(project).repository if project else folder, providers(settings)
    views = [view for view in list_providers(settings, env) if view.name != SCRIPTED]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = list(pool.map(lambda view: _health(view, known[view.name], env, repository), views))
    return Diagnosis(ok=all(check.ok for check in checks if check.required), checks=checks, providers=found)
