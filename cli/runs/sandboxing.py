"""A start's part in the sandbox: fetching it in sight, and asking where none can be made."""

import os
from collections.abc import Mapping
from contextlib import suppress

import click

from teamrun.cli.client import Client, Json
from teamrun.cli.output import say
from teamrun.cli.runs.follow import has_terminal
from teamrun.domain.errors import NoSandboxError, TeamrunError, UnavailableError

_QUESTION = (
    "Go on without a sandbox? Agents and checks can then do all that you can. A yes is remembered, also for triggers"
)


def fetch_sandbox(client: Client) -> None:
    """The service would fetch it too, but unseen. It also reports a failure."""
    from teamrun.host.sandbox import runtime

    if not runtime.is_fetched():
        from teamrun.activities.sandbox.policies import is_wanted
        from teamrun.store.settings import load_settings

        if is_wanted(load_settings(client.home, None)):
            with suppress(UnavailableError):
                runtime.fetch(show_progress=True)


def post_start(client: Client, path: str, body: Mapping[str, object], *, here: bool = True) -> Json:
    """Sends a request that starts runs."""
    if here and not body.get("noSandbox"):
        fetch_sandbox(client)
    try:
        return client.post(path, body)
    except NoSandboxError as error:
        if not has_terminal() or os.environ.get("TEAMRUN_RUN"):
            raise TeamrunError(f"{error}\n{NoSandboxError.WITHOUT}") from None
        say(str(error), "yellow", err=True)
    if not click.confirm(_QUESTION, err=True):
        raise TeamrunError("Nothing was started.")
    return client.post(path, {**body, "acceptNoSandbox": True})
