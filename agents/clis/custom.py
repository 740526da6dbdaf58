"""A CLI that the user describes in their settings."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from teamrun.agents.acp.provider import Acp
from teamrun.agents.bridge.provider import Bridged
from teamrun.agents.footprint import Folder, Footprint
from teamrun.agents.oneshot.provider import OneShot
from teamrun.agents.provider import LaunchRequest
from teamrun.domain.errors import BadInputError
from teamrun.domain.settings import CustomProvider


def _needs(cli: CustomProvider, known: Iterable[Bridged]) -> Footprint:
    """A program that teamrun knows keeps what it is known to need."""
    usual = next((each.needs for each in known if each.program == Path(cli.command[0]).name), Footprint())
    return replace(
        usual,
        folders=(*usual.folders, *(Folder(default=folder.removeprefix("~/")) for folder in cli.folders)),
        hosts=(*usual.hosts, *cli.hosts),
        variables=(*usual.variables, *cli.variables),
        more_settings=json.dumps(cli.env),
    )


def from_settings(name: str, cli: CustomProvider, known: Iterable[Bridged]) -> Bridged:
    def arguments(request: LaunchRequest) -> list[str]:
        if request.model and cli.kind == "terminal" and not cli.model_args:
            raise BadInputError(f"The step names a model. Add modelArgs to [providers.{name}] in your settings.")
        words = [word.replace("{model}", request.model) for word in cli.model_args] if request.model else []
        words += [word.replace("{effort}", request.effort) for word in cli.effort_args] if request.effort else []
        if request.read_only:
            return words + cli.read_only_args
        return words + ([] if request.asks else cli.full_args)

    common: dict[str, Any] = {
        "name": name,
        "title": cli.title or name,
        "command": tuple(cli.command),
        "install": f"the installer of {cli.command[0]}, or mend [providers.{name}] in your settings",
        "efforts": tuple(cli.efforts),
        "arguments": arguments,
        "variables": lambda _: cli.env,
        "needs": _needs(cli, known),
    }
    if cli.kind == "acp":
        return Acp(**common, tools=cli.tools, compaction=cli.compact, model_at_launch=bool(cli.model_args))
    return OneShot(**common, tools=cli.tools or "reply", new_conversation=tuple(cli.new_conversation))
