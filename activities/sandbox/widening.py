"""Letting a console that runs reach the hosts and ports that a person has just allowed."""

import asyncio
from pathlib import Path

from teamrun.activities.resources import Resources
from teamrun.activities.runner import command_activity
from teamrun.activities.sandbox.runs import policy_for
from teamrun.domain.run.commands import Widen
from teamrun.domain.run.results import Done
from teamrun.host import client as host
from teamrun.host.messages import Allow


@command_activity
async def widen(resources: Resources, command: Widen) -> Done:
    if policy := await asyncio.to_thread(policy_for, resources, command.run, Path(command.cwd)):
        address = {"run": command.run, "agent": command.agent, "generation": command.generation}
        await host.call(Allow(**address, hosts=policy.hosts, ports=policy.ports))
    return Done()
