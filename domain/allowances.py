"""A person's answers to what the sandbox refused. Each thing is named as `kind:value`, such as `port:5432`."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from teamrun.domain.errors import BadInputError
from teamrun.domain.model import Model
from teamrun.domain.sandbox.credentials import credentials

KINDS = ("host", "port", "socket", "folder", "variable")
MAX_NAME = 300
MAX_ANSWERS = 500
MAX_OFFERS = 20
"""The refusals that a run asks about at once."""
LAST_PORT = 65535
_FORMS = "Give a host (example.com), a port (5432), a whole path or a variable (NPM_TOKEN)"
_HOST = re.compile(r"(\*\.(?=.*\.))?[a-z0-9_][a-z0-9_.-]*(:[0-9]{1,5})?|\[[0-9a-f:.]+\](:[0-9]{1,5})?")
_LOOPBACK_PORT = re.compile(r"(?:(?:localhost|127\.0\.0\.1|\[::1\]):)?([0-9]{1,5})")
_OPENS_EVERYTHING = re.compile(
    r"socket:.*(docker|podman|containerd)[^/]*\.sock|port:237[56]|folder:(/|~|/root|/(home|Users)(/[^/]+)?)"
)
_CREDENTIAL_ENDINGS = tuple(credentials("/", {}))
AS_UNCONFINED = "Allowing this is the same as running without a sandbox: code can use it to do all that you can."


def _guess_kind(value: str) -> str:
    if _LOOPBACK_PORT.fullmatch(value):
        return "port"
    if value.startswith(("/", "~")):
        return "socket" if value.endswith((".sock", ".socket")) else "folder"
    return "variable" if re.fullmatch(r"[A-Z_][A-Z0-9_]*", value) else "host"


def _spell(kind: str, value: str) -> str | None:
    match kind:
        case "port":
            found = _LOOPBACK_PORT.fullmatch(value)
            return str(int(found[1])) if found and 0 < int(found[1]) <= LAST_PORT else None
        case "host":
            return value.lower() if _HOST.fullmatch(value.lower()) else None
        case "variable":
            return value if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value) else None
    is_path = value.startswith(("/", "~/")) and not re.search(r"[*?\[]", value)  # macOS would read those as a pattern
    return posixpath.normpath(re.sub("/+", "/", value)) if is_path else None


def canonical(text: str) -> str:
    """The one spelling of a thing. Its kind may be left out."""
    kind, _, value = text.partition(":")
    if kind not in KINDS:
        kind, value = _guess_kind(text), text
    if not (len(value) <= MAX_NAME and text.isprintable() and (spelled := _spell(kind, value))):
        raise ValueError(f"{text[:80]!r} is nothing that can be allowed. {_FORMS}")
    return f"{kind}:{spelled}"


Name = Annotated[str, AfterValidator(canonical)]
Names = Annotated[list[Name], Field(max_length=MAX_ANSWERS)]


def in_words(name: str) -> str:
    kind, _, value = name.partition(":")
    return f"port {value} on this machine" if kind == "port" else f"the {kind} {value}"


def warning(name: str) -> str:
    if name.startswith("variable:") or name.endswith(_CREDENTIAL_ENDINGS):
        return "Code that agents write can then read this secret."
    return AS_UNCONFINED if _OPENS_EVERYTHING.fullmatch(name) else ""


class AllowanceChange(Model):
    allow: Names = []
    ignore: Names = []
    """Keep refusing these, and do not ask again."""
    remove: Names = []
    """Forget the answers for these."""
    unconfined_checks: bool | None = None


class Allowances(Model):
    allowed: Names = []
    """Such as host:example.com, port:5432, socket:/run/db.sock, folder:/srv/data or variable:NPM_TOKEN."""
    ignored: Names = []
    """These stay refused, and you are not asked about them."""
    unconfined_checks: bool = False
    """Checks run outside the sandbox."""

    def answers(self, name: str) -> bool:
        return name in self.allowed or name in self.ignored

    def values(self, kind: str) -> list[str]:
        return [name.removeprefix(f"{kind}:") for name in self.allowed if name.startswith(f"{kind}:")]

    def changed(self, change: AllowanceChange) -> Self:
        """A thing that is both allowed and ignored stays refused."""
        allowed = (name for name in (*self.allowed, *change.allow) if name not in {*change.ignore, *change.remove})
        ignored = [name for name in self.ignored if name not in {*change.allow, *change.remove}] + change.ignore
        unconfined = self.unconfined_checks if change.unconfined_checks is None else change.unconfined_checks
        lists = {"allowed": list(dict.fromkeys(allowed)), "ignored": list(dict.fromkeys(ignored))[-MAX_ANSWERS:]}
        if len(lists["allowed"]) > MAX_ANSWERS:
            raise BadInputError(
                f"At most {MAX_ANSWERS} things can be allowed. Take some out with `teamrun allow --remove`."
            )
        return self.model_copy(update={**lists, "unconfined_checks": unconfined})


def askable(refusals: Iterable[tuple[str, str]]) -> list[str]:
    """The names for refusals, given as kind and value. A stranger's code chose them, so each is one exact thing."""
    names: dict[str, None] = {}
    for kind, value in refusals:
        with suppress(ValueError):
            if "*" not in value and len(names) < MAX_OFFERS:
                names[canonical(f"{kind}:{value}")] = None
    return list(names)
