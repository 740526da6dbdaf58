"""Settings that a sandbox needs, and that may also hold logins which publish, sign or open a forge.

It sees each file without those. A private index's login stays.
"""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from xml.etree import ElementTree as ET

import tomlkit

from teamrun.domain.sandbox.credentials import config_folders, data_folders
from teamrun.domain.secrets import passwords_in

Sieve = Callable[[str], str]
"""Takes a file's text to what a sandbox may read of it. It raises ValueError if it cannot tell."""

# The public registries of npm, Python and Ruby mark their tokens, and need none for a public package.
_PUBLISHING_TOKEN = re.compile(r"\b(npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{20,}|rubygems_[0-9a-f]{48})")
_FORGE = re.compile(r"(github|gitlab|bitbucket|forgejo)-(oauth|token)|(api\.)?github\.com|bitbucket\.org")
_LOGIN_IN_URL = re.compile(r"://[^\s/\"]+@")
_LOGIN_OF_GITS = re.compile(
    r"^[ \t]*(extraheader[ \t]*=.*(authorization|token)|(\w*token|\w*pass|password)(?<!askpass)[ \t]*=).*"
    r"|\b(gh[pousr]_|github_pat_|glpat-)[\w.-]{20,}",
    re.IGNORECASE | re.MULTILINE,
)
_MAVEN_PUBLISHING = re.compile(r"ossrh|sonatype|gpg|^central$", re.IGNORECASE)


def _without(pattern: str) -> Sieve:
    return lambda text: re.sub(pattern, "", text, flags=re.IGNORECASE | re.MULTILINE)


def _without_tables(*names: str) -> Sieve:
    def sieve(text: str) -> str:
        document = tomlkit.parse(text)
        for outer, _, name in (each.rpartition(".") for each in names):
            if isinstance(table := document.get(outer) if outer else document, dict):
                table.pop(name, None)
        return document.as_string()

    return sieve


def _without_forges(text: str) -> str:
    kept = json.loads(text, object_pairs_hook=lambda pairs: {key: v for key, v in pairs if not _FORGE.fullmatch(key)})
    return text if kept == json.loads(text) else json.dumps(kept)


def without_git_logins(text: str) -> str:
    text = _LOGIN_IN_URL.sub(lambda found: "://" if any(passwords_in(found[0])) else found[0], text)
    return _LOGIN_OF_GITS.sub("", text)


def without_maven_publishing(settings: ET.Element) -> bool:
    """Whether there was any. A server that a mirror or a repository of the same file names is one to fetch from."""
    kinds = ("mirror", "repository", "pluginRepository")
    fetched = {each.text for kind in kinds for each in settings.iterfind(f".//{{*}}{kind}/{{*}}id")}
    found = [
        (servers, server)
        for servers in settings.iterfind("{*}servers")
        for server in servers
        if (name := server.findtext("{*}id", "")) not in fetched and _MAVEN_PUBLISHING.search(name)
    ]
    found += [
        (properties, each)
        for properties in settings.iterfind(".//{*}properties")
        for each in properties
        if each.tag.endswith("gpg.passphrase")
    ]
    for parent, element in found:
        parent.remove(element)
    return bool(found)


def _maven(text: str) -> str:
    try:
        settings = ET.fromstring(text)  # noqa: S314 - the user's own
    except ET.ParseError as error:
        raise ValueError(error) from None
    if not without_maven_publishing(settings):
        return text
    for element in settings.iter():  # Maven would not know them by the prefix that a namespace is written with
        element.tag = element.tag.rpartition("}")[2]
    settings.attrib.clear()
    return ET.tostring(settings, encoding="unicode")


_PLAIN: Sieve = str
_POETRY = _without_tables("pypi-token", "http-basic.pypi", "http-basic.testpypi")
_GRADLE = _without(
    r"^[ \t]*(systemProp\.)?(signing|gradle\.publish\.|ossrh|sonatype|mavenCentral|centralPortal)(.*\\\r?\n)*.*"
)
_NUGET = _without(r"<apikeys>[\s\S]*?</apikeys>")
_BUNDLER = _without(r"^BUNDLE_(GITHUB__COM|BITBUCKET__ORG):.*")
_IN_HOME = {
    **dict.fromkeys((".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml"), _PLAIN),
    **dict.fromkeys((".composer/auth.json", ".composer/config.json"), _without_forges),
    ".gradle/gradle.properties": _GRADLE,
    ".m2/settings.xml": _maven,
    ".nuget/NuGet/NuGet.Config": _NUGET,
    ".bundle/config": _BUNDLER,
}
_IN_CONFIG = {
    **dict.fromkeys(("pnpm/rc", "pnpm/auth.ini", ".bunfig.toml", ".npmrc"), _PLAIN),
    **dict.fromkeys(("pypoetry/auth.toml", "pypoetry/config.toml"), _POETRY),
    **dict.fromkeys(("composer/auth.json", "composer/config.json"), _without_forges),
    "pdm/config.toml": _without_tables("repository"),
    "hatch/config.toml": _without_tables("publish"),
    "NuGet/NuGet.Config": _NUGET,
}
_IN_DATA = {"uv/credentials/credentials.toml": _PLAIN}
# Each variable, with the files in the folder that it names, or "" if it names the file.
_NAMED_BY: dict[str, dict[str, Sieve]] = {
    "NPM_CONFIG_USERCONFIG": {"": _PLAIN},
    "npm_config_userconfig": {"": _PLAIN},
    "POETRY_CONFIG_DIR": {"auth.toml": _POETRY, "config.toml": _POETRY},
    "UV_CREDENTIALS_DIR": {"credentials.toml": _PLAIN},
    "COMPOSER_HOME": {"auth.json": _without_forges, "config.json": _without_forges},
    "GRADLE_USER_HOME": {"gradle.properties": _GRADLE},
}


def mixed_logins(home: str, env: Mapping[str, str]) -> dict[str, Sieve]:
    """Those of package managers: each file's whole path, whether or not it exists."""
    places: list[tuple[Mapping[str, Sieve], list[str]]] = [
        (_IN_HOME, [""]),
        (_IN_CONFIG, [*config_folders(env), "Library/Preferences"]),
        (_IN_DATA, data_folders(env)),
        *((files, [env[name]]) for name, files in _NAMED_BY.items() if env.get(name, "").startswith("/")),
    ]
    return {
        str(PurePosixPath(home, base, name)): sieve
        for files, bases in places
        for base in bases
        for name, sieve in files.items()
    }


def sifted(text: str, sieve: Sieve) -> str:
    return _PUBLISHING_TOKEN.sub("", sieve(text))
