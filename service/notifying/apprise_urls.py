"""Calls an Apprise URL. That happens in a process of its own: Apprise is slow to load, and a call may hang."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from teamrun.domain.errors import BadInputError, UnavailableError
from teamrun.domain.templating import VARIABLE
from teamrun.host.control import own_module
from teamrun.service.login_shell import login_environment

PATIENCE_SECONDS = 45
_UNKNOWN_URL = 3


async def _filled(url: str) -> str:
    env, names = dict(os.environ), VARIABLE.findall(url)
    if not env.keys() >= set(names):
        env |= await login_environment(Path.home())
    if missing := [name for name in names if name not in env]:
        raise BadInputError(f"${{{missing[0]}}} is not set. Export it in your login shell's start-up file.")
    return VARIABLE.sub(lambda found: env[found[1]], url)


async def _ask_apprise(url: str, *message: str) -> int | None:
    """With no message, the URL is only read."""
    arguments = json.dumps([await _filled(url), *message]).encode()
    child = await asyncio.create_subprocess_exec(*own_module(__name__), stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
    try:
        await asyncio.wait_for(child.communicate(arguments), PATIENCE_SECONDS)
    except TimeoutError:
        raise UnavailableError(f"It did not answer within {PATIENCE_SECONDS} s.") from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
    return child.returncode


async def complaint(url: str) -> str | None:
    """Why the URL could never be called. It is not called."""
    try:
        unreadable = await _ask_apprise(url)
    except BadInputError as error:
        return f"needs a variable: {error}"
    return "is no address that Apprise can read. One looks like ntfys://ntfy.sh/my-topic." if unreadable else None


async def send(url: str, title: str, body: str) -> None:
    """No error quotes the URL or Apprise's output, as either may hold a secret."""
    failure = await _ask_apprise(url, title, body)
    if failure == _UNKNOWN_URL:
        raise BadInputError("Apprise does not understand it. Mend it in your settings.")
    if failure:
        raise UnavailableError("It could not be reached, or it refused. Check its address and token.")


def _call(url: str, title: str = "", body: str | None = None) -> int:
    import apprise

    caller = apprise.Apprise(asset=apprise.AppriseAsset(app_id="teamrun", interpret_emojis=False))
    if not caller.add(url):
        return _UNKNOWN_URL
    return 0 if body is None or caller.notify(body, title, body_format=apprise.NotifyFormat.TEXT) else 1


if __name__ == "__main__":
    sys.exit(_call(*json.load(sys.stdin)))
