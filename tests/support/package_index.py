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
TOKEN = "made-up-token-of-the-local-index"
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
    """`env` points pip and npm at it, and `paths` logs what they asked for.

    Given a user's `home`, it wants a login, writes that and its address into their settings, and serves its files
    from a second address.
    """

    def __init__(self, home=None):
        super().__init__(_Handler)
        self.files = LoopbackServer(_Handler) if home else self
        self.paths = self.files.paths = []
        self.logins = self.files.logins = None
        self.env = {
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
        }
        if home:
            self._log_in(home)
        else:
            self.env |= {"PIP_INDEX_URL": f"{self.url}/simple/", "npm_config_registry": f"{self.url}/npm/"}
        link = f'<!DOCTYPE html><a href="{self.files.url}/{WHEEL}">{WHEEL}</a>'
        self.pages = self.files.pages = {}
        self.pages |= {
            "/simple/": ("text/html", f'<!DOCTYPE html><a href="{PACKAGE}/">{PACKAGE}</a>'.encode()),
            f"/simple/{PACKAGE}/": ("text/html", link.encode()),
            f"/{WHEEL}": ("application/octet-stream", _wheel()),
            "/npm/-/v1/search": (
                "application/json",
                json.dumps({"objects": [{"package": {"name": PACKAGE}}]}).encode(),
            ),
        }
        self._publish({"name": PACKAGE, "version": "1.0.0"}, _tarball())

    def _log_in(self, home):
        self.logins = {f"Bearer {TOKEN}", f"Basic {base64.b64encode(f'user:{TOKEN}'.encode()).decode()}"}
        self.env["INDEX_TOKEN"] = TOKEN
        (home / ".config/pip").mkdir(parents=True, exist_ok=True)
        (home / ".config/pip/pip.conf").write_text(f"[global]\nindex-url = {self.url}/simple/\n")
        with (home / ".netrc").open("a") as netrc:
            netrc.write(f"machine 127.0.0.1 login user password {TOKEN}\n")
        (home / ".netrc").chmod(0o600)
        (home / ".npmrc").write_text(f"registry={self.url}/npm/\n//{self.place}/npm/:_authToken=${{INDEX_TOKEN}}\n")

    def add_npm_package(self, folder):
        """One that is installed in `folder`, and has no dependencies."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            archive.add(folder, "package")
        self._publish(json.loads((folder / "package.json").read_text()), buffer.getvalue())

    def _publish(self, manifest, tarball):
        name, version = manifest["name"], manifest["version"]
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode()
        dist = {"tarball": f"{self.files.url}/npm/{name}.tgz", "integrity": integrity}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest | {"dist": dist}}}
        self.pages[f"/npm/{name}"] = ("application/json", json.dumps(listing).encode())
        self.pages[f"/npm/{name}.tgz"] = ("application/octet-stream", tarball)

    def __enter__(self):
        if self.files is not self:
            self.files.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        if self.files is not self:
            self.files.__exit__()
        super().__exit__()


class _Handler(QuietHandler):
    def do_GET(self):  # noqa: N802
        self.server.paths.append(self.path)
        path = self.path.partition("?")[0]
        if self.server.logins and self.headers["Authorization"] not in self.server.logins:
            self.send_error(401)
        elif path not in self.server.pages:
            self.send_error(404)
        else:
            content_type, body = self.server.pages[path]
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
