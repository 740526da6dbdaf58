"""A stand-in for GitHub."""

import json
import sys

from tests.support.repositories import git

URL = "https://github.example/owner/project/pull/7"
GH = f"""#!{sys.executable}
import json, pathlib, sys
here, arguments = pathlib.Path(__file__).parent, sys.argv[1:]
with (here / "calls").open("a") as calls:
    print(json.dumps([arguments, sys.stdin.read()]), file=calls)
if arguments[1] == "list":
    print(json.dumps([{{"url": "{URL}"}}] * (here / "opened").exists()))
else:
    (here / "opened").touch()
    if (here / "breaks").exists():
        sys.exit("the connection broke")
    print("{URL}")
"""


class Hub:
    """A bare remote, and a `gh` that records its calls."""

    def __init__(self, folder, project):
        self.folder, self.remote = folder, folder / "remote.git"
        folder.mkdir()
        (folder / "gh").write_text(GH)
        (folder / "gh").chmod(0o755)
        self.env = {"PATH": f"{folder}:/usr/bin:/bin"}
        git(project, "clone", "--bare", ".", str(self.remote))
        git(project, "remote", "add", "origin", str(self.remote))
        git(project, "fetch", "origin")

    def created(self):
        calls = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [(arguments, body) for arguments, body in calls if arguments[1] != "list"]

    def files(self, run):
        return git(self.remote, "diff", "--name-only", "main", f"teamrun/{run.id}").split()
