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
from teamrun.domain.sandbox.mixed_logins import mixed_logins

KINDS = ("host", "port", "socket", "folder", "variable")
MAX_NAME = 300
MAX_ANSWERS = 500
MAX_OFFERS = 20
"""The refusals that a run asks about at once."""
LAST_PORT = 65535
_FORMS = "Give a host (example.com), a port (5432), a whole path or a variable (NPM_TOKEN)"
_LABEL = r"[a-z0-9_][a-z0-9_-]{0,62}"
_NAMED_HOST = rf"(\*\.{_LABEL}\.)?({_LABEL}\.)*(?=[0-9]*[a-z_-]){_LABEL}"
_NUMBERED_HOST = r"([0-9]{1,3}\.){3}[0-9]{1,3}|\[[0-9a-f:.]+\]"
_HOST = re.compile(rf"(?P<name>{_NAMED_HOST}|{_NUMBERED_HOST})\.?(:(?P<port>[0-9]{{1,5}}))?")
_ADDRESS = re.compile(r"[a-z][a-z0-9+]*://([^/]*@)?(?P<host>[^/?#]+?)(:80|:443)?([/?#].*)?", re.IGNORECASE)
_LOOPBACK = r"localhost|127\.0\.0\.1|\[::1\]"
_LOOPBACK_PORT = re.compile(rf"(?:(?:{_LOOPBACK})?:)?([0-9]{{1,5}})", re.IGNORECASE)
_OPENS_EVERYTHING = re.compile(
    r"socket:.*(docker|podman|containerd)[^/]*\.sock|port:237[56]"
    r"|folder:(/|~|/root|/(home|Users)(/[^/]+)?|/etc|/usr(/local)?|.*/(s?bin|\.config|\.local|\.\w*(shrc|profile)))"
)
_CREDENTIAL_ENDINGS = (*credentials("/", {}), *mixed_logins("/", {}))
AS_UNCONFINED = "Allowing this is the same as running without a sandbox: code can use it to do all that you can."


def _guess_kind(value: str) -> str:
    if value.startswith(("/", "~")):
        return "socket" if value.endswith((".sock", ".socket")) else "folder"
    if re.fullmatch(r"[A-Z_][A-Z0-9_]*", value):
        return "variable"
    if re.fullmatch(r"[A-Za-z_]\w*", value) and value != "localhost":
        raise ValueError(
            f"{value[:80]!r} could be a host, a variable or a folder. Put `host:` or `variable:` first, or give a path"
        )
    return "host"


def _port(digits: str) -> int | None:
    return int(digits) if 0 < int(digits) <= LAST_PORT else None


def _host(value: str) -> str | None:
    with suppress(UnicodeError):
        if found := _HOST.fullmatch(value.encode("idna").decode().lower()):
            if not found["port"]:
                return found["name"]
            return f"{found['name']}:{port}" if (port := _port(found["port"])) else None
    return None


def _spell(kind: str, value: str) -> str | None:
    match kind:
        case "port":
            found = _LOOPBACK_PORT.fullmatch(value)
            return str(port) if found and (port := _port(found[1])) else None
        case "host":
            return _host(value)
        case "variable":
            return value if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value) else None
    is_path = value.partition("/")[0] in {"", "~"} and not re.search(r"[*?\[]", value)  # macOS would read a pattern
    path = posixpath.normpath(re.sub("/+", "/", value))
    return path if is_path and path.startswith(("/", "~")) else None


def kind_and_value(text: str) -> tuple[str | None, str]:
    kind, colon, value = text.partition(":")
    return (kind.lower(), value) if colon and kind.lower() in KINDS else (None, text)


def canonical(text: str) -> str:
    """The one spelling of a thing. Its kind may be left out, and a URL stands for its host."""
    kind, value = kind_and_value(text)
    kind = kind or _guess_kind(value)
    if kind == "host":
        value = found["host"] if (found := _ADDRESS.fullmatch(value[:MAX_NAME])) else value
        kind = "port" if _LOOPBACK_PORT.fullmatch(value) else kind
    if not (len(value) <= MAX_NAME and text.isprintable() and (spelled := _spell(kind, value))):
        raise ValueError(f"{text[:80]!r} is nothing that can be allowed. {_FORMS}")
    if kind == "host" and re.fullmatch(_LOOPBACK, spelled):
        raise ValueError(f"{spelled} would open every port of this machine. Give the port, as in {spelled}:5432")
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
