"""Caddy, from conda-forge, in front of the product as the manual sets it up."""

import os
import socket
import subprocess
from contextlib import closing, contextmanager

from teamrun.host import conda
from teamrun.host.listener import reserve_port
from tests.support import packages, real_clis
from tests.support.product import until

PACKAGE = "caddy=2.11.2"
_ROOT = real_clis.CLIS.parent / "proxy"
CADDY = packages.folder_of(_ROOT, PACKAGE) / "bin/caddy"
# Its own authority signs the certificate, and is installed nowhere.
_CADDYFILE = """{{
    admin off
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
}}
{address} {{
    tls internal
    reverse_proxy {target}
}}
"""


def install():
    packages.once(_ROOT, PACKAGE, lambda folder, package: conda.install([package], folder))


def _listens(port):
    with closing(socket.socket()) as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def https_proxy(folder, host, target):
    """Yields its address and the file of its certificate."""
    assert CADDY.exists(), "This test needs Caddy. Run `make fetch`."
    port = reserve_port()
    address = f"https://{host}:{port}"
    folder.mkdir()
    (folder / "Caddyfile").write_text(_CADDYFILE.format(address=address, target=target))
    with subprocess.Popen(
        [CADDY, "run"], cwd=folder, env={"HOME": os.fspath(folder)}, stderr=subprocess.DEVNULL
    ) as caddy:
        try:
            certificate = until(lambda: next(folder.rglob(f"{host}.crt"), None), "Caddy's certificate")
            until(lambda: _listens(port), "Caddy")
            yield address, certificate
        finally:
            caddy.kill()
