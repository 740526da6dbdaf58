"""Which dialog or error a CLI's state report is about. Hints and waits depend on it, never a turn's state."""

import base64
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from teamrun.agents import programs
from teamrun.agents.limit_resets import reset_time
from teamrun.agents.provider import MCP_SERVER, NO_TOOLS, Dialog, ErrorCause

_ERROR_PARAGRAPH = re.compile(r"\N{BLACK SQUARE}.*(?:\n *[^\s\N{BLACK SQUARE}].*){0,2}")
_LOGIN = re.compile(
    r"\b401\b|unauthorized|/login|(?:sign|log) ?in\b|logged in|api key|Let's get started", re.IGNORECASE
)
# These match text without white space, as a terminal may break a line anywhere.
_USAGE_LIMIT = re.compile(
    r"(?<!notyour)(?:usage|spend)[_-]?(?:limit|cap)|(?:hit|reached)your.{0,60}(?<!rate)limit|outof(?:extra)?usage"
    r"|quota|creditbalance|credits",
    re.IGNORECASE,
)
_THROTTLE = re.compile(r"(?<!\d)429(?!\d)|rate[_-]?limit|toomanyrequests|temporarilylimiting", re.IGNORECASE)
_LIMIT_OF_A_MODEL = re.compile(
    r"your(?:weekly)?(?:Opus|Sonnet|Haiku|Fable|Mythos)[\d.]*(?:weekly)?limit|(?i:switch(?:toanothermodel|models))"
)
_NO_TOOLS = re.compile(f"{re.escape(''.join(NO_TOOLS.split()))}|requiredMCPserversfailedtoinitialize:{MCP_SERVER}:")
LONGEST_THROTTLE = timedelta(minutes=2)
"""A rate limit that says that it lasts longer is waited out, like a usage limit."""


def _unspaced(text: str) -> str:
    return "".join(text.split())


def is_limit_of_one_model(words: str) -> bool:
    """Whether a usage limit's words leave the login's other models free."""
    return bool(_LIMIT_OF_A_MODEL.search(_unspaced(words)))


def lacks_team_tools(screen: str) -> bool:
    return bool(_NO_TOOLS.search(_unspaced(screen)))


def classify_dialog(report: Mapping[str, str], screen: str, *, ready_before: bool) -> Dialog:
    """The dialog that a CLI shows. First-run and sign-in screens send no report: pass an empty one."""
    if report.get("kind") == "auth":
        return "login"
    if ready_before:
        return "permission-prompt"
    if "trust" in report.get("id", "") + message(report) or "Trust this folder" in screen:
        return "trust"
    return "login" if _LOGIN.search(screen) else "permission-prompt"


def last_error(report: Mapping[str, str], screen: str) -> str:
    """The words of an `error` report. Codex has them only on its screen."""
    return message(report) or "".join(_ERROR_PARAGRAPH.findall(screen)[-1:])


def classify_error(report: Mapping[str, str], shown: str, otherwise: ErrorCause = "api-error") -> ErrorCause:
    words = f"{message(report)}\n{shown}"
    if _USAGE_LIMIT.search(_unspaced(words)):
        return "usage-limit"
    if _THROTTLE.search(_unspaced(words)):
        now = datetime.now(UTC)
        return "usage-limit" if (reset_time(words, now) or now) > now + LONGEST_THROTTLE else "api-error"
    return "login" if report.get("kind") == "auth" or _LOGIN.search(words) else otherwise


def message(report: Mapping[str, str]) -> str:
    try:
        return base64.b64decode(report.get("msg", "") + "==").decode(errors="replace")
    except ValueError:
        return ""


def why_unreported(program: str, title: str, oldest: str, update: str, env: Mapping[str, str]) -> str | None:
    """Why a CLI will send no state reports, without which nobody can tell whether it is ready or at work."""
    if found := programs.older_version(program, oldest, env):
        return f"{title} {found} is too old: teamrun needs {oldest} or newer. Update it with `{update}`."
    return None
