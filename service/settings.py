"""Showing and saving settings. A save also refuses what would load, and then never work."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from teamrun.agents.registry import providers
from teamrun.domain.allowances import canonical
from teamrun.domain.settings import Sandbox, Settings
from teamrun.domain.suggestions import suggest
from teamrun.domain.validation.findings import Location
from teamrun.service.notifying import apprise_urls
from teamrun.store.home import Home
from teamrun.store.settings import SettingFault, SettingsError
from teamrun.store.settings_edits import SettingsChange, SettingsView, change_settings, view_settings, work_out

_GRANTS = {
    "host": "must be a host's name with no https:// or path, such as example.com or *.example.com.",
    "variable": "must be a variable's name, such as NPM_TOKEN.",
}


def _unknown_names(settings: Settings) -> Iterator[tuple[Location, str]]:
    known = list(providers(settings))
    named: dict[Location, str | None] = {("provider",): settings.provider}
    named |= {("accounts", name, "provider"): account.provider for name, account in settings.accounts.items()}
    named |= {("quotas", place, "provider"): quota.provider for place, quota in enumerate(settings.quotas)}
    for location, name in named.items():
        if name is not None and name not in known:
            yield location, f"names no agent CLI (it is {name!r}). {suggest(name, known)}"
    for place, quota in enumerate(settings.quotas):
        accounts = [name for name, account in settings.accounts.items() if quota.provider in {None, account.provider}]
        if quota.account is not None and quota.account not in accounts:
            yield ("quotas", place, "account"), f"names no account. {suggest(quota.account, accounts)}"


def _idle_grants(sandbox: Sandbox) -> Iterator[tuple[Location, str]]:
    for kind, complaint in _GRANTS.items():
        for place, value in enumerate(getattr(sandbox, f"{kind}s")):
            try:
                canonical(f"{kind}:{value}")
                is_idle = "/" in value  # only `teamrun allow` takes a URL for its host
            except ValueError:
                is_idle = True
            if is_idle:
                yield ("sandbox", f"{kind}s", place), complaint
    for name, server in sandbox.mcp_servers.items():
        if bool(server.url) == bool(server.command):
            yield ("sandbox", "mcpServers", name), "must have either an address or a program."


def _slips(values: dict[str, object]) -> list[SettingFault]:
    settings = Settings.model_validate(values)
    return [SettingFault.at(*slip) for slip in (*_unknown_names(settings), *_idle_grants(settings.sandbox))]


def _slips_of_project(view: SettingsView, values: dict[str, object]) -> list[SettingFault]:
    """The user's file says which CLIs there are."""
    return [] if view.user.problem else _slips({"providers": view.user.written.get("providers", {})} | values)


def show(home: Home, project: Path | None) -> SettingsView:
    view = view_settings(home, project)
    if not view.user.problem:
        view.user.faults = _slips(dict(view.user.written))
    if view.project and not view.project.problem:
        view.project.faults = _slips_of_project(view, dict(view.project.written))
    return view


async def _unreadable_addresses(urls: list[str], earlier: object) -> list[SettingFault]:
    new = {place: url for place, url in enumerate(urls) if not (isinstance(earlier, list) and url in earlier)}
    complaints = await asyncio.gather(*map(apprise_urls.complaint, new.values()))
    return [SettingFault.at(("notify", place), said) for place, said in zip(new, complaints, strict=True) if said]


async def save(home: Home, project: Path | None, change: SettingsChange) -> SettingsView:
    """A slip that the file holds already stands in the way of no other change."""
    view = await asyncio.to_thread(show, home, project)
    rewrite = await asyncio.to_thread(work_out, home, project, change)
    if change.scope == "project" and view.project:
        file, faults = view.project, _slips_of_project(view, rewrite.values)
    else:
        file, faults = view.user, _slips(rewrite.values)
        faults += await _unreadable_addresses(rewrite.values.get("notify", []), file.written.get("notify"))
    if new := [fault for fault in faults if fault not in file.faults]:
        raise SettingsError(rewrite.path, new)
    await asyncio.to_thread(change_settings, home, project, change.scope, change.changes, change.base_revision)
    return await asyncio.to_thread(show, home, project)
