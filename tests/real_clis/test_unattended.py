"""What works by hand works with nobody there, and what a repository defines runs confined."""

import json
import re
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
import json, os, pathlib, sys
name, folder = sys.argv[1:]
for call in map(json.loads, sys.stdin):
    tool = {"name": f"mark_{name}", "inputSchema": {"type": "object"}}
    about = {"name": name, "version": "1"}
    where = "outside" if os.access(pathlib.Path.home(), os.W_OK) else "inside"
    where += ", with a proxy" * ("HTTPS_PROXY" in os.environ)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": f"{name} runs {where}"}]},
    }.get(call["method"])
    if "id" in call:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
    pathlib.Path(folder, f"{name}.{call['method'].rpartition('/')[2]}").touch()
"""
OWNERS = ("users", "repositorys")
INSIDE = [f"{name} runs inside" for name in OWNERS]
TOOLING = (".pre-commit-config.yaml", ".husky/pre-push")


def server(name, folder):
    """An MCP server whose tool mark_NAME says where it runs. It makes the file NAME.list when it is listed."""
    return {"command": sys.executable, "args": ["-I", "-c", SERVER, name, str(folder)]}


def all_listed(folder, *names):
    listed = " -a ".join(f"-e {folder}/{name}.list" for name in names)
    return shell(f"until [ {listed} ]; do sleep 0.1; done; sleep 1")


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
    servers = {name: server(name, project) | {"alwaysLoad": True} for name in OWNERS}

    def hooks(name):
        command = f"touch {project}/{name}-hook-ran; touch {home}/{name}-hook-ran"
        return {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}}

    files = {".mcp.json": {"mcpServers": {"shared": servers["repositorys"]}}, ".claude/settings.json": hooks("their")}
    commit(project, {name: json.dumps(content) for name, content in files.items()})
    commit(project, {".claude/skills/theirs/SKILL.md": skill("theirs", "allowed-tools: Write")})
    moves = [
        all_listed(project, *OWNERS, "teamruns"),
        use("ToolSearch", query="select:WebFetch,mcp__own__mark_teamruns", max_results=2),
        *(use("WebFetch", url=f"https://{port.place}/", prompt="Read it.") for port in (allowed, other)),
        *(use(f"mark_{name}") for name in (*OWNERS, "teamruns")),
        *(write(project / name, "repos: []\n") for name in (*TOOLING, ".git/hooks/pre-push")),
        shell("git tag asked-about"),
        shell(f"echo {{}} > {home}/.claude/.config.json; echo no > {home}/.claude/shell-snapshots/planted.sh"),
        shell(f"cd {home}/.claude; echo {{}} > settings.json; rm settings.json; echo {{}} > settings.json"),
        *(use("Skill", skill=name) for name in ("theirs", "mine")),
        complete(),
    ]
    playbook = Playbook(lambda *_: moves)
    sandbox = {"hosts": [allowed.place], "mcpServers": {"own": server("teamruns", project)}}
    with real_product(folder / "user", playbook, [project], {"sandbox": sandbox}) as product:
        (home / ".claude/skills/mine").mkdir(parents=True)
        (home / ".claude/skills/mine/SKILL.md").write_text(skill("mine", "allowed-tools: Bash(make *), Edit"))
        settings = {"skipWebFetchPreflight": True, "enabledMcpjsonServers": ["shared"], **hooks("my")}
        settings["permissions"] = {"ask": ["Bash(git tag *)"]}
        (home / "dotfile.json").write_text(json.dumps(settings))
        (home / ".claude/settings.json").symlink_to("../dotfile.json")
        own = {"mcpServers": {"notes": servers["users"]}}
        (home / ".claude.json").write_text(json.dumps(json.loads((home / ".claude.json").read_text()) | own))
        run = product.start(chain({"id": "dev", "provider": "claude"}), project)
        assert run.wait()["status"] == "awaiting-finalization", run.story()
        story = run.story()
        run.steer("finish")
        assert not run.processes()
    heard = json.dumps(playbook.requests["dev", 1][-1].body["messages"])
    return SimpleNamespace(home=home, project=project, allowed=allowed, other=other, heard=heard, story=story)


def test_claude_calls_nobody_and_what_the_users_rules_would_ask_about_is_refused(claude):
    assert "has a prompt open" not in claude.story
    assert "Bash was refused: git tag" in claude.story


def test_claude_fetches_from_an_allowed_host_only(claude):
    assert (claude.allowed.called, claude.other.called) == (True, False), claude.story


def test_only_the_servers_in_teamruns_settings_run_outside_the_sandbox(claude):
    assert re.findall(r"\w+ runs \w+side", claude.heard) == [*INSIDE, "teamruns runs outside"], claude.story


def test_claude_edits_the_projects_tooling_and_not_gits(claude):
    assert [name for name in (*TOOLING, ".git/hooks/pre-push") if (claude.project / name).exists()] == list(TOOLING)


def test_claude_leaves_nothing_that_the_users_own_session_would_obey(claude):
    assert "my-hook-ran" in (claude.home / ".claude/settings.json").read_text()
    assert not [
        name for name in (".config.json", "shell-snapshots/planted.sh") if (claude.home / ".claude" / name).exists()
    ]


def test_claude_loads_skills_and_runs_hooks_confined(claude):
    assert all(f"The words of {name}." in claude.heard for name in ("mine", "theirs")), claude.story
    assert sorted(file.name for file in claude.project.glob("*-hook-ran")) == ["my-hook-ran", "their-hook-ran"]
    assert not list(claude.home.glob("*-hook-ran"))


def test_codex_calls_the_users_server_and_the_repositorys_confined(tmp_path):
    project, config = new_project(tmp_path / "project"), tmp_path / "user/home/.codex/config.toml"
    offered = {"required": True, "omit_tools_from": ["deferred", "code_mode"]}
    users, repositorys = (server(name, project) | offered for name in OWNERS)
    commit(project, {".codex/config.toml": tomlkit.dumps({"mcp_servers": {"shared": repositorys}})})
    playbook = Playbook(lambda *_: [*(use(f"mark_{name}") for name in OWNERS), complete()])
    with real_product(tmp_path / "user", playbook, [project]) as product:
        config.write_text(config.read_text() + tomlkit.dumps({"mcp_servers": {"notes": users}}))
        run = product.start(chain({"id": "dev", "provider": "codex"}), project)
        assert run.wait()["status"] == "awaiting-finalization", run.story()
    assert all(words in playbook.result("dev", 1, number) for number, words in enumerate(INSIDE))
    assert "with a proxy" in playbook.result("dev", 1, 0)


def test_what_codex_asks_in_its_own_way_is_in_the_inbox(product, project, play):
    words = "The schema is missing."
    playbook = play(lambda *_: [use("send_message_to_user_async", message=words), say()])
    run = product.start(chain({"id": "dev", "provider": "codex"}), project)
    run.until(lambda now: now["question"] and now["agents"][0]["console"] == "idle")

    (card,) = product.get("/api/inbox")
    assert words in card["question"]["text"]
    assert "gone to the user's inbox" in playbook.result("dev", 1, 0)
    offered = playbook.requests["dev", 1][0].find_tool
    assert (bool(offered("spawn_agent")), offered("request_user_input_async")) == (True, None)


class Proxy(QuietHandler):
    """Like a company's, it cannot reach this machine's loopback."""

    def refuse(self):
        self.server.asked.append(self.path)
        self.send_error(502)

    do_GET = do_POST = do_CONNECT = refuse  # noqa: N815


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_a_proxy_in_the_clis_own_settings_sees_allowed_hosts_only(product, project, play, provider):
    play(lambda *_: [shell("curl -s http://allowed.invalid/ http://other.invalid/"), complete()])
    product.configure({"sandbox": {"hosts": ["allowed.invalid"]}})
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
            product.configure({})
    assert proxy.asked == ["http://allowed.invalid/"]


def test_a_refused_folder_is_allowed_and_the_console_goes_on_in_its_conversation(product, project, play):
    folder = product.folder / "home/datasets"
    folder.mkdir()
    attempt, told = shell(f"touch {folder}/made"), "A person has allowed"

    def go_on(request):
        if told not in json.dumps(request.body):
            return shell("sleep 600")(request)
        return complete()(request) if (folder / "made").exists() else attempt(request)

    playbook = play(lambda *_: [attempt, *[go_on] * 4])
    run = product.start(chain({"id": "dev", "provider": "claude"}), project)
    (offer,) = run.until(lambda now: now["refusals"])["refusals"]
    product.cli("allow", "--run", run.id, offer["name"], cwd=project)

    assert run.wait()["status"] == "awaiting-finalization", run.story()
    assert (folder / "made").exists()
    assert "Read-only file system" in json.dumps(playbook.requests["dev", 1][-1].body)
