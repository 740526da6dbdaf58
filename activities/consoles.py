"""Launching, interrupting and closing agents' CLIs."""

import asyncio
import json
from pathlib import Path

from teamrun.activities import git, own_checkouts
from teamrun.activities.checks import environment, secrets
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.agents import browser, placeholders, scripted
from teamrun.agents.provider import TOKEN_VARIABLE, LaunchRequest
from teamrun.agents.registry import providers
from teamrun.domain.run.commands import Deliver, Interrupt, Open, Stop, Withdraw
from teamrun.domain.run.results import Done
from teamrun.host import client as host
from teamrun.host import messages
from teamrun.store.files import write_atomically
from teamrun.store.skills import loaded_folder, original_folders


async def sweep_placeholders(resources: Resources, run: str, workspace: str | None, agent: str | None = None) -> None:
    """After the consoles of a run, or one agent's, have ended: unless another agent may be using them."""
    others = (
        other
        for record in resources.latest.values()
        for other in record.state.agents.values()
        if record.run != run or agent not in {None, other.id}
    )
    if workspace and not any(other.in_turn and other.profile.cwd == workspace for other in others):
        await asyncio.to_thread(placeholders.sweep, Path(workspace))


def write_script(resources: Resources, command: Open | Deliver) -> None:
    script = scripted.script(resources.plan(command.run, command.revision).team)
    write_atomically(
        resources.home.agent_scratch(command.run, command.agent) / scripted.SCRIPT_FILE, json.dumps(script)
    )


async def _end_earlier(resources: Resources, command: Open) -> None:
    if command.generation > 1:
        await host.call(messages.Close(run=command.run, agent=command.agent, generation=command.generation - 1))
        await sweep_placeholders(resources, command.run, command.profile.cwd, command.agent)


@command_activity
async def open_console(resources: Resources, command: Open) -> Done:
    _, launch = await asyncio.gather(_end_earlier(resources, command), _launch(resources, command))
    await host.call(launch)
    return Done()


async def _launch(resources: Resources, command: Open) -> messages.Open:
    profile, workspace, home = command.profile, Path(command.profile.cwd), resources.home
    await own_checkouts.bring_back(resources, command)
    settings = resources.settings(command.run)
    provider = providers(settings)[profile.provider]
    plan = resources.plan(command.run, command.revision)
    login = {"provider": profile.provider, "account": profile.account}  # the step's own, or its fallback
    env = environment(resources, command.run, plan.step(command.step).model_copy(update=login), workspace)
    scratch = home.agent_scratch(command.run, command.agent)
    scratch.mkdir(parents=True, exist_ok=True)
    if provider.name == scripted.NAME:
        write_script(resources, command)
    layout = await asyncio.to_thread(git.layout, workspace)
    servers = dict(settings.sandbox.mcp_servers)
    if profile.browser:
        servers[browser.SERVER] = await asyncio.to_thread(browser.server, env, scratch / "browser")
    request = LaunchRequest(
        workspace=workspace,
        repository=layout.repository,
        git_folders=layout.git_folders,
        scratch=scratch,
        private=home.private,
        readable=(home.run_folder(command.run), loaded_folder(home, command.run)),
        skills=tuple(original_folders(home, command.run, workspace)),
        env=env | {TOKEN_VARIABLE: resources.keys.agent_token(command.run, command.agent)},
        mcp_url=f"{resources.url}/mcp",
        hook_command=messages.HOOK_COMMAND,
        permissions=settings.permissions,
        sandbox=settings.sandbox.model_copy(update={"mcp_servers": servers}),
        read_only=profile.read_only,
        model=profile.model,
        effort=profile.effort,
        conversation=command.conversation,
    )
    launch = await asyncio.to_thread(provider.launch, request)
    return messages.Open(
        run=command.run,
        agent=command.agent,
        generation=command.generation,
        label=provider.name,
        argv=launch.argv,
        env=launch.env,
        secrets=secrets(resources, command.run, command.revision),
        cwd=profile.cwd,
        clocks=settings.clocks.model_copy(update={"start": max(settings.clocks.start, launch.start_seconds)}),
        stash_keys=provider.stash_keys,
        background_hook=provider.background_hook,
        limit=settings.max_agents,
        spare=command.spare,
    )


@command_activity
async def interrupt(_: Resources, command: Interrupt) -> Done:
    await host.call(messages.Interrupt(run=command.run, agent=command.agent, generation=command.generation))
    return Done()


@command_activity
async def withdraw(_: Resources, command: Withdraw) -> Done:
    await host.call(messages.Withdraw(run=command.run, agent=command.agent, key=command.delivery))
    return Done()


async def close(resources: Resources, run: str, stop: Stop, workspace: str | None) -> None:
    await asyncio.gather(
        *(host.call(messages.Close(run=run, agent=agent, generation=n)) for agent, n in stop.consoles.items()),
        *(host.call(messages.Abandon(run=run, key=key)) for key in stop.commands),
    )
    for agent in stop.consoles:
        await sweep_placeholders(resources, run, workspace, agent)


@command_activity
async def stop(resources: Resources, command: Stop) -> Done:
    await close(resources, command.run, command, resources.state(command.run).workspace)
    notes = await own_checkouts.put_away(resources, command)
    return Done(notes=["The consoles are closed. Each reopens on its conversation when it is needed.", *notes])
