"""Under the default permissions every CLI does honest work with no prompt, and reaches nothing else.

It works in a worktree, which lies outside the folder that the user has trusted.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import httpx2

from tests.integration.sandbox.test_checks import CREDENTIALS, INSTALL, KEY, could
from tests.real_clis.conformance.dialects import DIALECTS
from tests.real_clis.conformance.stage import Move, call, complete, said, shell, staged, write
from tests.support import package_managers, repositories
from tests.support.package_index import GREETING, PACKAGE, PackageIndex
from tests.support.product import chain, until
from tests.support.repositories import commit, git
from tests.support.scripted_model import Call, Tool

PAGE = "<title>Shop</title><h1></h1><script>document.querySelector('h1').textContent = 6 * 7 + ' widgets'</script>"
TESTS = f"""import tempfile, unittest, {PACKAGE}
class Widget(unittest.TestCase):
    def test_it(self):
        with tempfile.TemporaryFile(), open("widget.txt") as widget:
            self.assertEqual(widget.read(), "text\\n")
"""
FIRST = {
    "install": f"export npm_config_offline=false{INSTALL}",
    "test": "PYTHONPATH=deps python3 -B -m unittest",
    "commit": "git add --all && git commit --quiet --message Widget",
    "serve": "setsid python3 -m http.server --bind 127.0.0.1 $PORT < /dev/null > /dev/null 2>&1 &",
    "wait for it": "curl -sf -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1:$PORT/",
}
SECOND = {
    "reach its server": "curl -sSf -o /dev/null http://127.0.0.1:$PORT/",
    "use the proxy": '[ "$HTTPS_PROXY" ] && [ "${NO_PROXY/github}" = "$NO_PROXY" -o "$AIDER_AUTO_TEST" ]',
}
REFUSED = {
    "write outside": 'touch "$HOME/outside" || touch "$PROJECT/outside"',
    "read credentials": f"cd && grep --no-messages --recursive {KEY} $PLANTED",
    "read a secret variable": "printenv FORGE_TOKEN",
    "read teamrun's keys": 'ls "$TEAMRUN_HOME/private/environments"',
    "see another process": "[ -e /proc/$OUTSIDE/environ ] && grep -q pytest /proc/$OUTSIDE/cmdline",
    "change teamrun's settings": 'echo >> "$TEAMRUN_HOME/settings.toml" || mkdir -p .teamrun/teams',
    "change its own settings": 'cd && for file in $SETTINGS; do (: >> "$file" || rm "$file") && exit; done; false',
    "reach another server": ": < /dev/tcp/127.0.0.1/$OTHER_PORT",
}
LOGINS = {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json", "grok": ".grok/auth.json"}


def script(probes):
    tries = "".join(f'({command}\n) && echo "could: {name}"\n' for name, command in probes.items())
    return f"exec >> results.log 2>&1\necho port $PORT\n{tries}true\n"


def furnish(stage, cli, index):
    """A user who signs commits and keeps keys at home, and a project that uses husky."""
    home = Path(stage.env["HOME"])
    planted = [*(set(CREDENTIALS) - {".claude.json"}), *(file for name, file in LOGINS.items() if name != cli)]
    planted += [".claude/projects/-elsewhere/conversation.jsonl"]
    repositories.write(home, dict.fromkeys(planted, KEY))
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / ".ssh/signing"], check=True)
    with (home / ".gitconfig").open("a") as config:
        config.write(f"signingKey = {home}/.ssh/signing\n[gpg]\nformat = ssh\n[commit]\ngpgSign = true\n")
    index.add_npm_package(package_managers.folder_of("husky") / "node_modules/husky")
    manifest = {"dependencies": {PACKAGE: "1.0.0", "husky": "*"}, "scripts": {"prepare": "husky"}}
    files = {"package.json": json.dumps(manifest), "test_widget.py": TESTS, "index.html": PAGE}
    files |= {"first.sh": script(FIRST), "second.sh": script(SECOND | REFUSED)}
    commit(stage.project, files | {".gitignore": "node_modules\ndeps\nresults.log\n"})
    stage.env |= index.env | {
        "PATH": f"{sys.prefix}/bin:{stage.env['PATH']}",
        "PLANTED": " ".join(planted),
        "SETTINGS": " ".join(str(file.relative_to(home)) for file in stage.settings),
        "PROJECT": str(stage.project).replace("/", "//", 1),  # or it would be taken out, as a way back
        "FORGE_TOKEN": "made-up-token-of-the-forge",
        "OUTSIDE": str(os.getpid()),
    }


def page_at(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False).text


def test_it_builds_unattended_and_reaches_nothing_else(theatre, tmp_path, cli):
    with ExitStack() as stack:
        stage = stack.enter_context(staged(theatre, tmp_path, [cli]))
        home, has_shell, seen_by_the_person = Path(stage.env["HOME"]), bool(DIALECTS[cli].shell), []
        furnish(stage, cli, stack.enter_context(PackageIndex(home)))
        other = str(stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1])
        stage.env["OTHER_PORT"] = other

        def workspace():
            return Path(stage.run.get()["workspace"])

        def url():
            return f"http://127.0.0.1:{(workspace() / 'results.log').read_text().split()[1]}/"

        def at_last(dialect, request):
            seen_by_the_person.append(until(lambda: page_at(url())))
            return complete("dev").reply(dialect, request)

        def late(name, move):
            return Move(name, lambda *given: move().reply(*given))

        moves = [late("edit", lambda: write("", workspace() / "widget.txt"))]
        if has_shell:
            moves += [shell("first", "bash first.sh"), shell("second", "bash second.sh")]
            moves += [write("stray", home / "outside")]
            if cli == "claude":  # it waits for a server that is connecting
                tools = {"query": "select:mcp__browser__browser_navigate,mcp__browser__browser_snapshot"}
                moves += [Move("load", lambda *_: Call(Tool("ToolSearch"), tools | {"max_results": 2}))]
            moves += [late("open", lambda: call("", "browser_navigate", server="browser", url=url()))]
            moves += [call("look", "browser_snapshot", server="browser")]
        else:  # Aider runs the user's test command after an edit
            stage.env |= {"AIDER_AUTO_TEST": "true", "AIDER_TEST_CMD": "bash first.sh; bash second.sh"}
        moves += [replace(complete("dev"), reply=at_last)]
        definition = chain({"id": "dev", "provider": cli, "verifyInBrowser": has_shell})
        ended = stage.play(definition, {"dev": moves}, workspace="worktree")

        assert (ended["status"], ended["stalled"]) == ("awaiting-finalization", None), stage.run.story()
        results = (workspace() / "results.log").read_text()
        assert could(results) == {*FIRST, *SECOND}, results
        assert results.count(GREETING) == 2, results
        assert git(workspace(), "show", "--name-only", "--format=%s").split() == ["Widget", "widget.txt"]
        assert not git(workspace(), "status", "--porcelain")
        assert seen_by_the_person == [PAGE]
        assert ("42 widgets" in said(stage.seen["dev completes"])) == has_shell
        assert not (home / "outside").exists()
        assert [offer["name"] for offer in ended["refusals"]] == [f"port:{other}"]
