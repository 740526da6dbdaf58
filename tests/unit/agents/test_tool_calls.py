"""An agent's current tool, from lines in the shapes that the CLIs write."""

import json
import os

import pytest

from teamrun.agents import call_log
from teamrun.agents.tool_calls import TAIL_BYTES, TRANSCRIPT_READERS, in_recording, in_transcript, latest_call

AT = "2030-01-01T00:00:00Z"


def claude(kind, **block):
    return {"type": kind, "timestamp": AT, "message": {"content": [block]}}


def use(key, name, **arguments):
    return claude("assistant", type="tool_use", id=key, name=name, input=arguments)


def result(key):
    return claude("user", type="tool_result", tool_use_id=key)


def codex(kind, **item):
    return {"type": "response_item", "timestamp": AT, "payload": {"type": kind, "call_id": "1", **item}}


def script(source):
    return [codex("custom_tool_call", name="exec", input=source)]


@pytest.mark.parametrize(
    ("cli", "lines", "expected"),
    [
        ("claude", [use("1", "Bash", description="Test", command="make")], ("Bash", "make", False)),
        ("claude", [use("1", "Bash", command="make"), use("2", "Read"), result("2")], ("Bash", "make", False)),
        # The first call's CLI was killed, so it never ends.
        (
            "claude",
            [use("0", "Bash"), use("1", "Read"), result("1"), use("2", "Edit"), result("2")],
            ("Edit", "", True),
        ),
        ("claude", [use("1", "mcp__team__team_send", to="QA"), {"type": "tool_use"}], ("team_send", "QA", False)),
        ("claude", [use("1", "Write", content="x" * TAIL_BYTES)], None),
        ("codex", script('await tools.exec_command({"cmd": "echo \\"hi\\""})'), ("Run", 'echo "hi"', False)),
        ("codex", script("tools.exec_command({cmd: 'ls -l', workdir: '/'})"), ("Run", "ls -l", False)),
        ("codex", script('tools.apply_patch("*** Begin Patch\\n*** Update File: a.py\\n")'), ("Edit", "a.py", False)),
        ("codex", script("1 + 1"), ("exec", "", False)),
        (
            "codex",
            [
                codex("function_call", name="shell", arguments='{"command": ["ls", "-l"]}'),
                codex("function_call_output"),
            ],
            ("Run", "ls -l", True),
        ),
    ],
)
def test_the_latest_call_is_read_from_a_transcript(tmp_path, cli, lines, expected):
    (file := tmp_path / "transcript.jsonl").write_text(
        "".join(f"{json.dumps(line)}\n" for line in lines) + '{"tool_use'
    )
    call = latest_call(in_transcript(file, TRANSCRIPT_READERS[cli]))
    assert (call and (call.tool, call.subject, call.done)) == expected


def test_a_call_log_has_the_last_word_on_a_call_and_may_be_missing_or_no_file(tmp_path, capfdbinary):
    recording = tmp_path / "recording"
    assert latest_call(in_recording(recording)) is None
    os.mkfifo(recording)
    assert latest_call(in_recording(recording)) is None
    recording.unlink()
    call_log.began("1", "Run", "")
    call_log.began("1", "Run", "make; echo\x1b\\\x07\n" + "a long secret " * 200)
    call_log.ended("1")
    recording.write_bytes(capfdbinary.readouterr().out)
    call = latest_call(in_recording(recording))
    assert (call.subject, call.done) == ("make; echo \\ ", True)
