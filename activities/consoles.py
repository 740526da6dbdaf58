"""Launching, interrupting and closing agents' CLIs."""

import asyncio
import json
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from teamrun.activities import git, own_checkouts, rests
from teamrun.activities.checks import environment, secrets
from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.sandbox.consoles import confine, is_confined
from teamrun.agents import browser, proxies, scripted, trust
from teamrun.agents.provider import TOKEN_VARIABLE, LaunchRequest
from teamrun.agents.registry import providers
from teamrun.domain.run.commands import Deliver, Interrupt, Open, Release, Stop, Withdraw
from teamrun.domain.run.results import Done
from teamrun.host import client as host
from teamrun.host import messages
from teamrun.store.files import write_atomically
from teamrun.store.skills import loaded_folder


def write_script(resources: Resources, command: Open | Deliver) -> None:
    script = scripted.script(resources.plan(command.run, command.revision).team)
    write_atomically(
        resources.home.agent_scratch(command.run, command.agent) / scripted.SCRIPT_FILE, json.dumps(script)
    )


async def _end_earlier(command: Open) -> None:
    if command.generation > 1:
        await host.call(messages.Close(run=command.run, agent=command.agent, generation=command.generation - 1))


class _ReleasedError(Exception):
    """A cancel has overtaken a launch. The host has forgotten the run, and would leave the console open."""


def _refuse_released(resources: Resources, run: str) -> None:
    begun = resources.commands.get(run, {}).values()
    if resources.state(run).closed or any(isinstance(command, Release) for command, _ in begun):
        raise _ReleasedError


@command_activity
async def open_console(resources: Resources, command: Open) -> Done:
    with suppress(_ReleasedError):
        async with resources.starts.place(command.run, command.agent) if command.begins else nullcontext():
            _refuse_released(resources, command.run)
            _, launch = await asyncio.gather(_end_earlier(command), _launch(resources, command))
            await rests.before_opening(resources, command)
            _refuse_released(resources, command.run)
            await host.call(launch)
    return Done()


async def _launch(resources: Resources, command: Open) -> messages.Open:
    profile, workspace, home, run = command.profile, Path(command.profile.cwd), resources.home, command.run
    await own_checkouts.bring_back(resources, command)
    settings = resources.settings(run)
    provider = providers(settings)[profile.provider]
    login = {"provider": profile.provider, "account": profile.account}  # the step's own, or its fallback
    step = resources.plan(run, command.revision).step(command.step).model_copy(update=login)
    env = environment(resources, run, step, workspace)
    env[TOKEN_VARIABLE] = resources.keys.agent_token(run, command.agent)
    home.agent_scratch(run, command.agent).mkdir(parents=True, exist_ok=True)
    if provider.name == scripted.NAME:
        write_script(resources, command)
    confined = await asyncio.to_thread(is_confined, settings, read_only=profile.read_only)
    request = LaunchRequest(
        workspace=workspace,
        repository=(await asyncio.to_thread(git.layout, workspace)).repository,
        scratch=home.agent_scratch(run, command.agent),
        private=home.private,
        readable=(home.run_folder(run), loaded_folder(home, run)),
        env=env,
        mcp_url=f"{resources.url}/mcp",
        hook_command=messages.HOOK_COMMAND,
        permissions=settings.permissions,
        servers=settings.sandbox.mcp_servers,
        confined=confined,
        trusted=resources.inputs(run).trust or (confined and trust.is_given(home.run_scratch(run), provider.name)),
        read_only=profile.read_only,
        model=profile.model,
        effort=profile.effort,
        conversation=command.conversation,
    )
    policy, outside = None, list[messages.OutsideServer]()
    if confined:
        request, policy, outside = await asyncio.to_thread(confine, resources, run, step, provider, request)
    if profile.browser:
        server = await asyncio.to_thread(browser.server, env, workspace, request.scratch / "browser", confined=confined)
        request = replace(request, servers={**request.servers, browser.SERVER: server})
    launch = await asyncio.to_thread(provider.launch, request)
    needless = provider.footprint(env, request.repository).needless if confined else ()
    return messages.Open(
        run=run,
        agent=command.agent,
        generation=command.generation,
        label=provider.name,
        argv=[*proxies.bypassed_for(needless), *launch.argv],
        env=launch.env,
        secrets=secrets(resources, run, command.revision),
        cwd=profile.cwd,
        clocks=settings.clocks.model_copy(update={"start": max(settings.clocks.start, launch.start_seconds)}),
        stash_keys=provider.stash_keys,
        background_hook=provider.background_hook,
        limit=settings.max_agents,
        spare=command.spare,
        sandbox=policy,
        servers=outside,
    )


@command_activity
async def interrupt(_: Resources, command: Interrupt) -> Done:
    await host.call(messages.Interrupt(run=command.run, agent=command.agent, generation=command.generation))
    return Done()


@command_activity
async def withdraw(_: Resources, command: Withdraw) -> Done:
    await host.call(messages.Withdraw(run=command.run, agent=command.agent, key=command.delivery))
    return Done()


async def close(run: str, stop: Stop) -> None:
    await asyncio.gather(
        *(host.call(messages.Close(run=run, agent=agent, generation=n)) for agent, n in stop.consoles.items()),
        *(host.call(messages.Abandon(run=run, key=key)) for key in stop.commands),
    )


@command_activity
async def stop(resources: Resources, command: Stop) -> Done:
    await close(command.run, command)
    await rests.after_closing(resources, command)
    notes = await own_checkouts.put_away(resources, command)
    return Done(notes=["The consoles are closed. Each reopens on its conversation when it is needed.", *notes])
