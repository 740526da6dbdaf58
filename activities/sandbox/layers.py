"""Keeps what a read-only step sees true to the run's files."""

import asyncio
from pathlib import Path

from teamrun.activities.git.repository import locate
from teamrun.activities.git.text import folders_above, some_of, split_records
from teamrun.domain.errors import BadInputError
from teamrun.domain.run.agents.agent import Agent
from teamrun.host import client as host
from teamrun.host.messages import ReadLayer, RefreshLayer


async def refresh(run: str, agent: str, *, brief: str | None) -> None:
    """Before a text is delivered. A brief, named by its key, also begins with an empty layer."""
    await host.layer(RefreshLayer(run=run, agent=agent, empty_for=brief))


def _of_the_work(workspace: Path, changed: list[str]) -> list[str]:
    repository = locate(workspace)
    files = split_records(repository.run("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    work = {str(repository.root / each) for file in files for each in (*folders_above(file), file)}
    return [path for path in changed if path in work]


async def require_unchanged(run: str, agent: Agent) -> None:
    """A verdict on files that the step has changed is no verdict on the run's work."""
    if not agent.profile.read_only or not (changed := await host.layer(ReadLayer(run=run, agent=agent.id))):
        return
    workspace = Path(agent.profile.cwd)
    if paths := await asyncio.to_thread(_of_the_work, workspace, changed):
        await host.layer(RefreshLayer(run=run, agent=agent.id, dropped=paths))
        names = some_of(path.removeprefix(f"{workspace}/") for path in paths)
        raise BadInputError(
            f"This step is read-only, and it changed its own view of {names}. That is undone now, and never reached "
            "the run's files. Check again whatever relied on the change, then complete again."
        )
