"""Checks and set-up commands run confined, and honest work goes on."""

import json
import socket
import sys
from contextlib import ExitStack

from tests.support import package_managers, real_clis
from tests.support.package_index import GREETING, PACKAGE, PackageIndex
from tests.support.product import Product, chain, new_project, step
from tests.support.repositories import commit, git, write

KEY = "planted-credential"
CREDENTIALS = (".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".claude.json", ".git-credentials")
POETRY = ".config/pypoetry/auth.toml"
INSTALL = f"""
npm install --silent --no-package-lock && node -p 'require("{PACKAGE}")' &&
python3 -m pip install --quiet --target deps {PACKAGE} &&
PYTHONPATH=deps python3 -c 'import {PACKAGE}; print({PACKAGE}.GREETING)'
"""
ALLOWED = {
    "edit": "echo edited > app.txt",
    "temporary folder": "echo a > /tmp/a && echo b > $(mktemp)",
    "cache": 'touch "$XDG_CACHE_HOME/a" "$CARGO_HOME/a"',
    "own socket": "python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"/tmp/s\")'; rm /tmp/s",
    "commit": "git commit --quiet --allow-empty --all --message Inside",
    "allowed port": ": < /dev/tcp/127.0.0.1/$ALLOWED_PORT",
    "allowed folder": 'touch "$HOME/allowed/a"',
    "allowed socket": 'connect "$HOME/allowed.sock"',
    "index's login": f'grep --quiet fetches "$HOME/{POETRY}"',
    "remote": ": < /dev/tcp/127.0.0.1/$REMOTE_PORT",
}
REFUSED = {
    "home": 'touch "$HOME/outside"',
    "user's cache": 'mkdir "$HOME/.cache/pip"',
    "credentials": f'cd && grep --no-messages {KEY} {" ".join(CREDENTIALS)} {POETRY} .netrc "$NETRC"',
    "remote's password": "git remote --verbose | grep me:",
    "teamrun's keys": 'ls "$TEAMRUN_HOME/private"',
    "user's settings": 'echo >> "$TEAMRUN_HOME/settings.toml"',
    "project's settings": "mkdir -p .teamrun/teams || mv .teamrun moved",
    "git's settings": "git config core.fsmonitor true",
    "git's hooks": 'mkdir -p "$(git rev-parse --git-common-dir)/hooks/pre-commit"',
    "other port": ": < /dev/tcp/127.0.0.1/$OTHER_PORT",
    "other socket": 'connect "$HOME/other.sock"',
    "other host": "python3 -c 'import urllib.request as r; r.urlopen(\"http://files.invalid\")'",
}
REFUSED_TO_A_WORKTREE = {
    "main checkout": 'cat "$PROJECT/app.txt"',
    "user's branch": "git branch -D mine",
    "user's tag": "git tag -d v1",
    "main": "git update-ref refs/heads/main HEAD",
    "stash": "git stash clear",
}


def probes():
    dial = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    connect = f"""connect() {{ python3 -c "{dial}" "$1" 2> /dev/null || ! echo "cannot connect to $1"; }}"""
    tries = [f'({command}) && echo "could: {name}"' for name, command in (ALLOWED | REFUSED).items()]
    apart = [f'[ -f .git ] && ({command}) && echo "could: {name}"' for name, command in REFUSED_TO_A_WORKTREE.items()]
    return "\n".join([connect, *tries, *apart, "true\n"])


def could(output):
    return {line.removeprefix("could: ") for line in output.splitlines() if line.startswith("could: ")}


def plant(home):
    write(home, dict.fromkeys(CREDENTIALS, KEY) | {".netrc": f"machine forge.invalid login me password {KEY}\n"})
    write(home, {POETRY: f'[pypi-token]\npypi = "{KEY}"\n[http-basic.corp]\npassword = "fetches"\n'})


def serve(stack, home):
    ports = {}
    for name in ("ALLOWED_PORT", "OTHER_PORT", "REMOTE_PORT"):
        ports[name] = str(stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1])
    for name in ("allowed.sock", "other.sock"):
        stack.enter_context(socket.create_server(str(home / name), family=socket.AF_UNIX))
    return ports


def make_project(folder, remote):
    project = new_project(folder)
    manifest = {"dependencies": {PACKAGE: "1.0.0", "husky": "*"}, "scripts": {"prepare": "husky"}}
    files = {"package.json": json.dumps(manifest), "probes.sh": probes(), ".gitignore": "node_modules\ndeps\n"}
    commit(project, files)
    git(project, "remote", "add", "origin", f"http://me:remotes-password@127.0.0.1:{remote}/project.git")
    git(project, "branch", "mine")
    git(project, "tag", "v1")
    write(project, {"app.txt": "stashed\n"})
    git(project, "stash")
    return project


def test_they_install_build_and_commit_and_reach_nothing_else(tmp_path):
    (home := tmp_path / "user").mkdir()
    plant(home)
    with ExitStack() as stack:
        ports, index = serve(stack, home), stack.enter_context(PackageIndex(home))
        index.add_npm_package(package_managers.folder_of("husky") / "node_modules/husky")
        project = make_project(tmp_path / "project", ports["REMOTE_PORT"])
        granted = {"hosts": [f"localhost:{ports['ALLOWED_PORT']}"], "folders": ["~/allowed"]}
        settings = {"setup": f"bash probes.sh && {INSTALL}", "sandbox": granted | {"sockets": ["~/allowed.sock"]}}
        path = f"{sys.prefix}/bin:{real_clis.BIN}:/usr/bin:/bin"
        env = index.env | ports | {"PATH": path, "PROJECT": str(project)}
        product = stack.enter_context(Product(home, settings, env, sandbox=True))
        before = [git(project, "show-ref"), (project / ".git/config").read_text()]

        team = chain(step("dev", {}, check={"command": "bash probes.sh"}))
        run = product.start(team, project, workspace="worktree")
        assert run.wait()["outcome"] == "passed", run.story()
        logs = {log.name: log.read_text() for log in product.home.check_logs(run.id).iterdir()}
        assert {name.split("-")[0] for name in logs} == {"setup", "dev"}
        for name, output in logs.items():
            assert could(output) == set(ALLOWED), output
            assert output.count(GREETING) == 2 * name.startswith("setup"), output
        refs = "\n".join(line for line in git(project, "show-ref").splitlines() if "/teamrun/" not in line)
        assert [refs, (project / ".git/config").read_text()] == before

        del settings["setup"]
        product.configure(settings)
        (tried,) = product.json("teams", "check", run.team_file, "--run", cwd=project)["checks"]
        assert {(each["kind"], each["what"]) for each in tried["refusals"]} == {
            ("port", ports["OTHER_PORT"]),
            ("host", "files.invalid"),
            ("folder", str(home / ".cache/pip")),
            ("socket", str(home / "other.sock")),
        }
        assert could(tried["tail"]) <= set(ALLOWED)
        assert git(project, "log", "-1", "--format=%s") == "Inside"
        assert (project / ".git/config").read_text() == before[1]
        assert not git(project, "status", "--porcelain", "--ignored")
        assert not [path for path in (project / ".teamrun", project / ".git/hooks", home / "outside") if path.exists()]
        run.steer("cancel")
        assert not list(product.home.sandboxes.iterdir())
