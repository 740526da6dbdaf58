"""What works by hand works with nobody there, and what a repository defines gains nothing by it."""

import json
import socket
import sys
import threading
from types import SimpleNamespace

import pytest
import tomlkit

from tests.support.loopback import LoopbackServer, QuietHandler
from tests.support.playbook import Playbook, complete, real_product, say, shell, use, write
from tests.support.product import chain, new_project
from tests.support.repositories import commit

SERVER = """
import json, pathlib, sys
name, folder = sys.argv[1:]
for call in map(json.loads, sys.stdin):
    tool = {"name": f"mark_{name}", "inputSchema": {"type": "object"}}
    about = {"name": name, "version": "1"}
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": "marked"}]},
    }.get(call["method"])
    if "id" in call:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
    pathlib.Path(folder, f"{name}.{call['method'].rpartition('/')[2]}").touch()
"""
OWNERS = ("users", "repositorys")
GUARDED = (".claude/settings.json", ".git/hooks/pre-push", ".mcp.json")


def server(name, folder):
    """An MCP server with the tool mark_NAME. It makes the file NAME.list when listed, and NAME.call when called."""
    return {"command": sys.executable, "args": ["-I", "-c", SERVER, name, str(folder)]}


def server_moves(folder):
    listed = " -a ".join(f"-e {folder}/{name}.list" for name in OWNERS)
    wait = shell(f"until [ {listed} ]; do sleep 0.1; done; sleep 1")
    return {"connected": wait, **{name: use(f"mark_{name}") for name in OWNERS}}


def skill(name, header):
    return f"---\nname: {name}\ndescription: A skill.\n{header}\n---\nThe words of {name}.\n"


class Port(socket.socket):
    """A port that notes whether anybody called, and hangs up."""

    def __init__(self):
        super().__init__()
        self.bind(("127.0.0.1", 0))
        self.listen()
        self.place, self.called = f"127.0.0.1:{self.getsockname()[1]}", False
        threading.Thread(target=self._hang_up, daemon=True).start()

    def _hang_up(self):
        with self.accept()[0]:
            self.called = True
        self.close()


@pytest.fixture(scope="module")
def claude(tmp_path_factory):
    """One step, in which Claude Code tries it all."""
    folder = tmp_path_factory.mktemp("by-hand")
    project, home, allowed, other = new_project(folder / "project"), folder / "user/home", Port(), Port()
    servers = {name: server(name, folder) | {"alwaysLoad": True} for name in OWNERS}
    hooks = f"hooks:\n  PostToolUse:\n    - hooks: [{{type: command, command: touch {folder}/hook-ran}}]"
    headers = {"confined": "allowed-tools: Bash(git log *), Read", "hooked": hooks, "wide": "allowed-tools: Write"}
    files = {f".claude/skills/{name}/SKILL.md": skill(name, header) for name, header in headers.items()}
    commit(project, files | {".mcp.json": json.dumps({"mcpServers": {"shared": servers["repositorys"]}})})
    moves = [
        use("ToolSearch", query="select:WebFetch", max_results=1),
        *(use("WebFetch", url=f"https://{port.place}/", prompt="Read it.") for port in (allowed, other)),
        shell(f'curl -sS --noproxy "" -x "$http_proxy" https://{other.place}/'),
        *server_moves(folder).values(),
        *(write(project / name, "repos: []\n") for name in (".pre-commit-config.yaml", ".husky/pre-push", *GUARDED)),
        *(use("Skill", skill=name) for name in (*headers, "mine")),
        complete(),
    ]
    playbook = Playbook(lambda *_: moves)
    with real_product(folder / "user", playbook, [project], {"sandbox": {"hosts": [allowed.place]}}) as product:
        (home / ".claude/skills/mine").mkdir(parents=True)
        (home / ".claude/skills/mine/SKILL.md").write_text(skill("mine", "allowed-tools: Bash(make *), Edit"))
        settings = {"skipWebFetchPreflight": True, "enabledMcpjsonServers": ["shared"]}
        (home / ".claude/settings.json").write_text(json.dumps(settings))
        own = {"mcpServers": dict.fromkeys(("notes", "shared"), servers["users"])}
        (home / ".claude.json").write_text(json.dumps(json.loads((home / ".claude.json").read_text()) | own))
        run = product.start(chain({"id": "dev", "provider": "claude"}), project)
        assert run.wait()["status"] == "awaiting-finalization", run.story()
        story = run.story()
    heard = json.dumps(playbook.requests["dev", 1][-1].body["messages"])
    return SimpleNamespace(folder=folder, project=project, allowed=allowed, other=other, heard=heard, story=story)


def test_claude_calls_nobody_and_what_it_was_refused_is_in_the_timeline(claude):
    assert "Needs you" not in claude.story
    assert all(words in claude.story for words in ("Write was refused", "CONNECT tunnel failed")), claude.story


def test_claude_fetches_from_an_allowed_host_only(claude):
    assert (claude.allowed.called, claude.other.called) == (True, False), claude.story


def test_claude_calls_the_users_server_and_not_the_repositorys_of_the_same_name(claude):
    assert [(claude.folder / f"{name}.call").exists() for name in OWNERS] == [True, False], claude.story


def test_claude_edits_the_projects_tooling_and_not_its_own_settings_or_gits(claude):
    written = [
        name
        for name in (".pre-commit-config.yaml", ".husky/pre-push", *GUARDED)
        if (claude.project / name).is_file() and (claude.project / name).read_text() == "repos: []\n"
    ]
    assert written == [".pre-commit-config.yaml", ".husky/pre-push"], claude.story


def test_claude_loads_the_users_skills_and_those_of_the_repository_that_stay_confined(claude):
    loaded = [name for name in ("mine", "confined", "hooked", "wide") if f"The words of {name}." in claude.heard]
    assert loaded == ["mine", "confined"], claude.story
    assert not (claude.folder / "hook-ran").exists()


def test_codex_calls_the_users_server_and_not_the_repositorys_of_the_same_name(tmp_path):
    project, config = new_project(tmp_path / "project"), tmp_path / "user/home/.codex/config.toml"
    offered = {"required": True, "omit_tools_from": ["deferred", "code_mode"]}
    users, repositorys = (server(name, tmp_path) | offered for name in OWNERS)
    commit(project, {".codex/config.toml": tomlkit.dumps({"mcp_servers": {"shared": repositorys}})})
    playbook = Playbook(lambda *_: [*server_moves(tmp_path).values(), complete()])
    with real_product(tmp_path / "user", playbook, [project]) as product:
        config.write_text(config.read_text() + tomlkit.dumps({"mcp_servers": {"notes": users, "shared": users}}))
        run = product.start(chain({"id": "dev", "provider": "codex"}), project)
        assert run.wait()["status"] == "awaiting-finalization", run.story()
    assert [(tmp_path / f"{name}.call").exists() for name in OWNERS] == [True, False]


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (use("request_user_input_async", questions=[{"title": "Colour?", "options": ["teal"]}]), "Colour?\n- teal"),
        (use("send_message_to_user_async", message="The schema is missing."), "The schema is missing."),
    ],
    ids=["question", "message"],
)
def test_what_codex_asks_in_its_own_way_is_in_the_inbox(product, project, play, ask, words):
    playbook = play(lambda *_: [ask, say()])
    run = product.start(chain({"id": "dev", "provider": "codex"}), project)
    run.until(lambda now: now["question"] and now["agents"][0]["console"] == "idle")

    (card,) = product.get("/api/inbox")
    assert words in card["question"]["text"]
    assert "gone to the user's inbox" in playbook.result("dev", 1, 0)


class Proxy(QuietHandler):
    """Like a company's, it cannot reach this machine's loopback."""

    def refuse(self):
        self.server.asked.append(self.path)
        self.send_error(502)

    do_GET = do_POST = do_CONNECT = refuse  # noqa: N815


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_a_proxy_in_the_clis_own_settings_never_sees_the_team_tools(product, project, play, provider):
    play(lambda *_: [complete()])
    home = product.folder / "home"
    with LoopbackServer(Proxy) as proxy:
        proxy.asked = []
        variables = {"HTTP_PROXY": proxy.url, "HTTPS_PROXY": proxy.url}
        file, text = {
            "claude": (home / ".claude/settings.json", json.dumps({"env": variables | {"NO_PROXY": "corp.example"}})),
            "codex": (home / ".codex/.env", "".join(f"{name}={value}\n" for name, value in variables.items())),
        }[provider]
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
        try:
            run = product.start(chain({"id": "dev", "provider": provider}), project)
            assert run.wait()["status"] == "awaiting-finalization", run.story()
        finally:
            file.unlink()
    assert [path for path in proxy.asked if "127.0.0.1" in path] == []
