import pytest

from teamrun.agents.acp.config import AcpConfig
from teamrun.agents.acp.permissions import Decision, decide
from teamrun.agents.bridge.text_tools import calls_in
from teamrun.domain.settings import Permissions

ALLOW, REFUSE, ASK = Decision


def on(kind, *paths):
    return {"kind": kind, "title": "A call", "locations": [{"path": path} for path in paths]}


def command(text):
    return {"kind": "execute", "title": "Shell", "rawInput": {"command": text}}


@pytest.mark.parametrize(
    ("call", "workspace", "ask", "full", "read_only"),
    [
        (on("edit", "app.py"), ALLOW, ASK, ALLOW, REFUSE),
        (on("edit"), ASK, ASK, ALLOW, REFUSE),
        (on("edit", "../elsewhere"), ASK, ASK, ALLOW, REFUSE),
        (on("edit", "link/file"), ASK, ASK, ALLOW, REFUSE),
        (on("edit", "~/file"), ASK, ASK, ALLOW, REFUSE),
        (on("edit", "a\0b"), ASK, ASK, ALLOW, REFUSE),
        (on("edit", ".git/hooks/pre-commit"), ASK, ASK, ALLOW, REFUSE),
        (on("move", "app.py", "../elsewhere"), ASK, ASK, ALLOW, REFUSE),
        (on("read", "app.py"), ALLOW, ALLOW, ALLOW, ALLOW),
        (on("read", "../private/key"), REFUSE, REFUSE, ALLOW, ALLOW),
        (on("fetch"), ASK, ASK, ALLOW, ALLOW),
        (command("git diff"), ASK, ASK, ALLOW, ALLOW),
        (command("make && git -C . push"), ASK, ASK, ALLOW, REFUSE),
        ({"title": "mcp__team__team_send"}, ALLOW, ALLOW, ALLOW, ALLOW),
        ({"title": "docs_search", "kind": "other"}, ALLOW, ALLOW, ALLOW, ALLOW),
        ({"title": "mcp__bank__pay"}, ASK, ASK, ALLOW, ALLOW),
        ({"title": "team_send", "kind": "execute"}, ASK, ASK, ALLOW, ALLOW),
    ],
)
def test_requests_are_judged_by_the_users_permissions(tmp_path, call, workspace, ask, full, read_only):
    root = tmp_path / "project"
    root.mkdir()
    (root / "link").symlink_to(tmp_path)
    places = {"workspace": root, "readable": [root], "writable": [root], "private": tmp_path / "private"}

    def decision(permissions, *, read_only=False):
        given = {"permissions": Permissions(permissions)}
        return decide(call, AcpConfig.model_construct(**places, **given, servers={"docs": None}, read_only=read_only))

    assert [decision("workspace"), decision("ask"), decision("full")] == [workspace, ask, full]
    assert decision("full", read_only=True) is read_only


def test_a_reply_calls_each_tool_once_and_completes_last():
    def block(tool, arguments):
        return f"```teamrun {tool}\n{arguments}\n```\n"

    quoted, note = block("team_send", "{}"), block("team_post_note", "{}")
    reply = block("team_complete_step", "1") + quoted + note + block("team_complete_step", "2") + note

    assert calls_in(reply, prompt=f"A teammate wrote:\n{quoted}") == [
        ("team_post_note", "{}\n"),
        ("team_complete_step", "2\n"),
    ]
