"""Maven's way through the sandbox's proxy. It takes a proxy's login from its settings file, and from nowhere else."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree as ET

from teamrun.activities.sandbox.caches import Caches
from teamrun.domain.sandbox.mixed_logins import without_maven_publishing
from teamrun.store.files import write_atomically

_PROXY = {
    "host": "localhost",
    "port": "3128",  # the runtime's on Linux. Maven 3.8 takes no variable for a number.
    "username": "${env.CLOUDSDK_PROXY_USERNAME}",  # only under these names does the runtime give the two apart
    "password": "${env.CLOUDSDK_PROXY_PASSWORD}",
    "nonProxyHosts": "localhost|127.0.0.1",
}
_BESIDE_THE_SETTINGS = ("settings-security.xml", "toolchains.xml")


def _with_proxy(users: Path, user_home: Path) -> bytes:
    """The user's settings, with the sandbox's proxy in place of theirs, which the sandbox's own passes on to."""
    settings = ET.fromstring(users.read_bytes() if users.exists() else "<settings/>")  # noqa: S314 - the user's own
    without_maven_publishing(settings)
    for element in settings.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.text = element.text and element.text.replace("${user.home}", str(user_home))
    settings.attrib.clear()
    settings[:] = [each for each in settings if each.tag != "proxies"]
    proxies = ET.SubElement(settings, "proxies")
    for protocol in ("https", "http"):
        proxy = ET.SubElement(proxies, "proxy")
        for name, value in {"id": f"sandbox-{protocol}", "protocol": protocol, **_PROXY}.items():
            ET.SubElement(proxy, name).text = value
    return bytes(ET.tostring(settings))


def through_the_proxy(caches: Caches, user_home: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Gives Maven a home folder with such settings, which every version and its wrapper find."""
    if sys.platform != "linux" or "MAVEN_OPTS" not in variables:
        return {}
    home, users = caches.folder / "maven", user_home / ".m2"
    try:
        settings = _with_proxy(users / "settings.xml", user_home)
    except (OSError, ET.ParseError):  # Maven reports it
        return {}
    if not (file := home / ".m2/settings.xml").exists() or file.read_bytes() != settings:
        write_atomically(file, settings)
    for name in _BESIDE_THE_SETTINGS:
        with suppress(FileExistsError):
            file.with_name(name).symlink_to(users / name)
    return {
        "MAVEN_OPTS": f"{variables['MAVEN_OPTS']} -Duser.home={home}",
        "MAVEN_USER_HOME": str(caches.folder / "cache/maven-wrapper"),
    }
