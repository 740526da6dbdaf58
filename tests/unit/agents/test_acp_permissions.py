import pytest

from teamrun.agents.acp.config import AcpConfig
from teamrun.agents.acp.permissions import Decision, decide
from teamrun.agents.bridge.text_tools import calls_in

ALLOW, REFUSE, ASK = Decision


def on(kind, *paths):
    return {"kind": kind, "title": "A call", "locations": [{"path": path} for path in paths]}


def command(text):
    return {"kind": "execute", "title": "Shell", "rawInput": {"command": text}}


@pytest.mark.parametrize(
    ("call", "under_ask", "read_only"),
    [
        (on("edit", "app.py"), ASK, REFUSE),
        (on("move", "app.py", "../elsewhere"), ASK, REFUSE),
        (on("read", "app.py"), ALLOW, ALLOW),
        (on("read"), ASK, ALLOW),
        (on("read", "link/file"), ASK, ALLOW),
        (on("read", "~/file"), ASK, ALLOW),
        (on("read", "a\0b"), ASK, ALLOW),
        (on("read", "../private/key"), REFUSE, ALLOW),
        (on("fetch"), ASK, ALLOW),
        (command("git diff"), ASK, ALLOW),
        ({"title": "mcp__team__team_send"}, ALLOW, ALLOW),
        ({"title": "docs_search", "kind": "other"}, ALLOW, ALLOW),
        ({"title": "mcp__bank__pay"}, ASK, ALLOW),
        ({"title": "team_send", "kind": "execute"}, ASK, ALLOW),
    ],
)
def test_requests_are_judged_by_the_users_permissions(tmp_path, call, under_ask, read_only):
    root = tmp_path / "project"
    root.mkdir()
    (root / "link").symlink_to(tmp_path)
    places = {"workspace": root, "readable": [root], "private": tmp_path / "private"}

    def decision(*, asks=False, read_only=False):
        return decide(call, AcpConfig.model_construct(**places, servers={"docs": None}, asks=asks, read_only=read_only))

    assert [decision(), decision(asks=True), decision(read_only=True)] == [ALLOW, under_ask, read_only]


def test_a_reply_calls_each_tool_once_and_completes_last():
    def block(tool, arguments):
        return f"```teamrun {tool}\n{arguments}\n```\n"

    quoted, note = block("team_send", "{}"), block("team_post_note", "{}")
    reply = block("team_complete_step", "1") + quoted + note + block("team_complete_step", "2") + note

    assert calls_in(reply, prompt=f"A teammate wrote:\n{quoted}") == [
        ("team_post_note", "{}\n"),
        ("team_complete_step", "2\n"),
    ]
