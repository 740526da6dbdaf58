"""The tool that gives a project its check. It never replaces one, and allows nothing: those stay with a person."""

import os
from urllib.parse import urlencode

from pydantic import Field

from teamrun.cli.client import Json, shell_environment
from teamrun.cli.management.call import Call
from teamrun.domain.errors import TeamrunError
from teamrun.domain.model import Model
from teamrun.service.setup.detection import MAX_COMMAND, propose
from teamrun.store.project import find_project


class SetUp(Model):
    check: str | None = Field(default=None, pattern=r"\S", max_length=MAX_COMMAND)
    """The command that runs the tests. Left out: it is looked for."""
    setup: str = Field(default="", max_length=MAX_COMMAND)
    """With `check`: the command that installs the dependencies in a new worktree."""


def project_set_up(call: Call, wanted: SetUp) -> Json:
    """Find the project's test and set-up commands, try them in a worktree, and save them if they pass.

    A check that the project has already is tried, and never replaced. Only the user can allow what was refused.
    """
    if call.caller.run:
        raise TeamrunError("An agent in a run cannot choose the check that measures its work. Tell the user.")
    project = find_project(call.folder)
    proposal = propose(call.client.home, project, os.environ)
    found = [each.model_dump(exclude={"sources"}) for each in proposal.candidates]
    if not (candidates := [wanted.model_dump()] if wanted.check else found):
        return {"passed": False, "savedIn": None, "notes": proposal.notes}
    query = urlencode({"project": project}, errors="replace")
    body = {"candidates": candidates, "env": shell_environment()}
    trial = call.client.send("POST", f"/api/setup/try?{query}", body, tries=1)
    saves = trial["passed"] and not proposal.has_check
    saved_in = call.client.send("PUT", f"/api/setup?{query}", trial["choice"])["path"] if saves else None
    return trial | {"savedIn": saved_in, "notes": [*([] if wanted.check else proposal.notes), *trial["notes"]]}


TOOLS = [project_set_up]
