"""The user's logins to their package indexes, apart from the other logins that lie beside them."""

import netrc
import re
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import tomlkit

from teamrun.activities.sandbox.caches import Caches
from teamrun.store.files import write_atomically

_REFERENCE = re.compile(r"\$\{(?:env\.)?(\w+)[^}]*\}")


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(errors="replace")
    return ""


class Logins:
    def __init__(self, shell: Mapping[str, str]) -> None:
        self._shell = shell
        self._home = Path(shell.get("HOME") or Path.home())
        named = shell.get("NPM_CONFIG_USERCONFIG") or shell.get("npm_config_userconfig")
        self.npmrc = Path(named or self._home / ".npmrc")
        self.netrc = Path(shell.get("NETRC") or self._home / ".netrc")

    def of_host(self, host: str | None) -> tuple[str, str] | None:
        """From .netrc, whose default entry is for no index in particular."""
        with suppress(OSError, ValueError, netrc.NetrcParseError):
            if entry := netrc.netrc(self.netrc).hosts.get(host or ""):
                return entry[0], entry[2] or ""
        return None

    def of_registry(self, url: str) -> str | None:
        """The Authorization header that npm would send."""
        text = _REFERENCE.sub(lambda found: self._shell.get(found[1], ""), _text(self.npmrc))
        settings = dict(re.findall(r'^\s*(//\S+?)\s*=\s*"?([^\s"]+)', text, re.MULTILINE))
        settings |= {name[len("npm_config_") :]: value for name, value in self._shell.items() if "_//" in name}
        place = f"//{urlsplit(url).netloc}{urlsplit(url).path.rstrip('/')}/"
        for key in sorted(settings, key=len, reverse=True):
            prefix, _, name = key.rpartition(":")
            if place.startswith(prefix.rstrip("/") + "/") and name in {"_authToken", "_auth"}:
                return f"{'Bearer' if name == '_authToken' else 'Basic'} {settings[key]}"
        return None

    def lend(self, caches: Caches, hosts: Collection[str]) -> dict[str, str]:
        """Copies what a sandbox may know of .netrc and of cargo's logins. Returns the variables that it needs."""
        variables = {}
        names = sorted({urlsplit(f"//{host}").hostname or "" for host in hosts})
        entries = [(name, *login) for name in names if (login := self.of_host(name))]
        lines = [f"machine {name} login {_quoted(user)} password {_quoted(word)}\n" for name, user, word in entries]
        if _keep(caches.folder / "netrc", "".join(lines)):
            variables["NETRC"] = str(caches.folder / "netrc")
        with suppress(ValueError):  # the default registry's token only publishes, so it stays behind
            registries = tomllib.loads(_text(caches.users_folder("cargo") / "credentials.toml")).get("registries", {})
            variables |= {
                f"CARGO_REGISTRIES_{name.upper().replace('-', '_')}_TOKEN": str(entry["token"])
                for name, entry in registries.items()
                if isinstance(entry, dict) and "token" in entry
            }
        return variables


def _quoted(word: str) -> str:
    return tomlkit.string(word).as_string() if not word or re.search(r'[\s"\\]', word) else word


def _keep(file: Path, text: str) -> bool:
    if not text:
        file.unlink(missing_ok=True)
    elif _text(file) != text:
        write_atomically(file, text)
    return bool(text)
