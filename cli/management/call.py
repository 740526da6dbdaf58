"""One call of a tool: who makes it, where, and its way to the service."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from teamrun.agents.provider import TOKEN_VARIABLE
from teamrun.cli.client import Client
from teamrun.domain.launch import TriggeredBy
from teamrun.service.teams.views import open_library
from teamrun.store.keys import Keys
from teamrun.store.project import find_project_if_any
from teamrun.store.teams import TeamLibrary


@dataclass
class Call:
    client_name: str
    report_progress: Callable[[str], None]
    """Sends a progress message, and raises once the caller has given up on the call."""
    client: Client = field(default_factory=Client)
    folder: Path = field(default_factory=Path.cwd)

    @cached_property
    def project(self) -> Path | None:
        return find_project_if_any(self.folder)

    @cached_property
    def library(self) -> TeamLibrary:
        return open_library(self.client.home, self.project, os.environ)

    @cached_property
    def caller(self) -> TriggeredBy:
        token = os.environ.get(TOKEN_VARIABLE)
        run, agent = (token and Keys(self.client.home).agent_of(token)) or (None, self.client_name[:200])
        return TriggeredBy(kind="agent", run=run, agent=agent)
