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
from teamrun.domain.run.commands import Deliver, Interrupt, Open, Result, Stop, Withdraw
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


def write_script(resources: Resources, order: Open | Deliver) -> None:
    script = scripted.script(resources.plan(order.run, order.revision).team)
    write_atomically(resources.home.agent_scratch(order.run, order.agent) / scripted.SCRIPT_FILE, json.dumps(script))


async def _end_earlier(resources: Resources, order: Open) -> None:
    if order.generation > 1:
        await host.call(messages.Close(run=order.run, agent=order.agent, generation=order.generation - 1))
        await sweep_placeholders(resources, order.run, order.profile.cwd, order.agent)


@command_activity
async def open_console(resources: Resources, order: Open) -> Result:
    _, launch = await asyncio.gather(_end_earlier(resources, order), _launch(resources, order))
    await host.call(launch)
    return Result()


async def _launch(resources: Resources, order: Open) -> messages.Open:
    profile, workspace, home = order.profile, Path(order.profile.cwd), resources.home
    await own_checkouts.bring_back(resources, order)
    settings = resources.settings(order.run)
    provider = providers(settings)[profile.provider]
    plan = resources.plan(order.run, order.revision)
    login = {"provider": profile.provider, "account": profile.account}  # the step's own, or its fallback
    env = environment(resources, order.run, plan.step(order.step).model_copy(update=login), workspace)
    scratch = home.agent_scratch(order.run, order.agent)
    scratch.mkdir(parents=True, exist_ok=True)
    if provider.name == scripted.NAME:
        write_script(resources, order)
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
        readable=(home.run_folder(order.run), loaded_folder(home, order.run)),
        skills=tuple(original_folders(home, order.run, workspace)),
        env=env | {TOKEN_VARIABLE: resources.keys.agent_token(order.run, order.agent)},
        mcp_url=f"{resources.url}/mcp",
        hook_command=messages.HOOK_COMMAND,
        permissions=settings.permissions,
        sandbox=settings.sandbox.model_copy(update={"mcp_servers": servers}),
        read_only=profile.read_only,
        model=profile.model,
        effort=profile.effort,
        conversation=order.conversation,
    )
    launch = await asyncio.to_thread(provider.launch, request)
    return messages.Open(
        run=order.run,
        agent=order.agent,
        generation=order.generation,
        label=provider.name,
        argv=launch.argv,
        env=launch.env,
        secrets=secrets(resources, order.run, order.revision),
        cwd=profile.cwd,
        clocks=settings.clocks.model_copy(update={"start": max(settings.clocks.start, launch.start_seconds)}),
        stash_keys=provider.stash_keys,
        background_hook=provider.background_hook,
        limit=settings.max_agents,
        spare=order.spare,
    )


@command_activity
async def interrupt(_: Resources, order: Interrupt) -> Result:
    await host.call(messages.Interrupt(run=order.run, agent=order.agent, generation=order.generation))
    return Result()


@command_activity
async def withdraw(_: Resources, order: Withdraw) -> Result:
    await host.call(messages.Withdraw(run=order.run, agent=order.agent, key=order.delivery))
    return Result()


@command_activity
async def stop(resources: Resources, order: Stop) -> Result:
    await asyncio.gather(
        *(host.call(messages.Close(run=order.run, agent=agent, generation=n)) for agent, n in order.consoles.items()),
        *(host.call(messages.Abandon(run=order.run, key=key)) for key in order.commands),
    )
    for agent in order.consoles:
        await sweep_placeholders(resources, order.run, resources.runs.detail(order.run).workspace, agent)
    notes = await own_checkouts.put_away(resources, order)
    return Result(notes=["The consoles are closed. Each reopens on its conversation when it is needed.", *notes])
