"""A pip index and an npm registry on loopback, each with one tiny package that is built here."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile

from tests.support.loopback import LoopbackServer, QuietHandler

PACKAGE = "tinygreeting"
"""Its name in both. Python: `tinygreeting.GREETING`. Node: `require("tinygreeting")`."""
GREETING = "hello from the local index"
WHEEL = f"{PACKAGE}-1.0.0-py3-none-any.whl"


def _wheel():
    info = f"{PACKAGE}-1.0.0.dist-info"
    files = {
        f"{PACKAGE}.py": f"GREETING = {GREETING!r}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {PACKAGE}\nVersion: 1.0.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _tarball():
    files = {
        "package/package.json": json.dumps({"name": PACKAGE, "version": "1.0.0"}),
        "package/index.js": f"module.exports = {json.dumps(GREETING)};\n",
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


class PackageIndex(LoopbackServer):
    """`env` points pip and npm at it, and `paths` logs what they asked for."""

    def __init__(self):
        super().__init__(_Handler)
        self.paths = []
        self.env = {
            "PIP_INDEX_URL": f"{self.url}/simple/",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "npm_config_registry": f"{self.url}/npm/",
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
        }
        tarball = _tarball()
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode()
        dist = {"tarball": f"{self.url}/npm/{PACKAGE}.tgz", "integrity": integrity}
        versions = {"1.0.0": {"name": PACKAGE, "version": "1.0.0", "dist": dist}}
        listing = {"name": PACKAGE, "dist-tags": {"latest": "1.0.0"}, "versions": versions}
        self.pages = {
            f"/simple/{PACKAGE}/": ("text/html", f'<!DOCTYPE html><a href="/{WHEEL}">{WHEEL}</a>'.encode()),
            f"/{WHEEL}": ("application/octet-stream", _wheel()),
            f"/npm/{PACKAGE}": ("application/json", json.dumps(listing).encode()),
            f"/npm/{PACKAGE}.tgz": ("application/octet-stream", tarball),
        }


class _Handler(QuietHandler):
    def do_GET(self):  # noqa: N802
        self.server.paths.append(self.path)
        if self.path not in self.server.pages:
            self.send_error(404)
            return
        content_type, body = self.server.pages[self.path]
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
