"""The client, against a stand-in for a host that leaves requests unread."""

import asyncio
import time
from contextlib import aclosing

import pytest

from teamrun.domain.checks import Executed
from teamrun.domain.team_parts import Check
from teamrun.host import client, clock
from teamrun.host.control import SOCKET, NoAnswerError
from teamrun.host.messages import Acknowledge, Event, Execute, Kind

PASSED = Executed(exit_code=0, cut_off=None, seconds=1, longest_silence_seconds=1)


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "ANSWER_SECONDS", 0.2)

    async def scenario(asking, answer, unread):
        connections = []

        def accept(_reader, writer):
            connections.append(writer)
            if len(connections) > unread:
                writer.write(answer.model_dump_json().encode() + b"\n")

        async with await asyncio.start_unix_server(accept, SOCKET):
            try:
                return await asking
            finally:
                for writer in connections:
                    writer.close()

    return lambda asking, answer=None, unread=1000: asyncio.run(scenario(asking, answer, unread))


def check(**limits):
    return Execute(run="run", key="1", check=Check(command="true", **limits), env={}, cwd=".", log="log")


def test_a_request_that_is_never_read_fails_with_a_remedy(ask):
    with pytest.raises(NoAnswerError, match="teamrun stop"):
        ask(client.call(Acknowledge(run="run", seq=1)))


def test_a_check_is_asked_for_again_until_its_budget_has_passed(ask):
    assert ask(client.execute(check()), PASSED, unread=2) == PASSED
    with pytest.raises(NoAnswerError):
        ask(client.execute(check(budget_seconds=0.1)))


def test_the_events_are_asked_for_again(ask):
    event = Event(run="run", agent="dev", generation=1, kind=Kind.SILENT)

    async def first():
        async with aclosing(client.events()) as events:
            return await anext(events)

    assert ask(first(), event, unread=2) == event


def test_a_freeze_does_not_use_up_a_deadline(monkeypatch):
    monkeypatch.setattr(clock, "TICK_SECONDS", 0.01)

    async def scenario():
        async with clock.awake_timeout(0.2):
            time.sleep(0.3)  # noqa: ASYNC251 - the freeze
            return await asyncio.sleep(0.02, "in time")

    assert asyncio.run(scenario()) == "in time"
