"""Every way in which a start can end makes room for the next, and a cancel may overtake it."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest

from teamrun.activities import consoles, starts
from teamrun.domain.run.commands import Open, Release


@pytest.mark.parametrize("ending", ["its brief goes out", "its launch fails", "no brief comes"])
def test_runs_begin_in_order_as_places_come_free(ending, monkeypatch):
    monkeypatch.setattr(starts, "LONGEST_SECONDS", 0.01 if ending == "no brief comes" else 3600)
    runs, begun, at_once = [f"run {n}" for n in range(3 * starts.AT_ONCE)], [], []

    async def begin(line, run):
        with suppress(OSError):
            async with line.place(run, "dev"):
                begun.append(run)
                await asyncio.sleep(0)
                at_once.append(len(begun) - len(at_once))
                if ending == "its launch fails":
                    raise OSError
        if ending == "its brief goes out":
            line.free_place(run, "dev")
            line.free_place(run, "dev")  # as each later brief does

    async def burst():
        line = starts.Starts()
        await asyncio.gather(*(begin(line, run) for run in runs))

    asyncio.run(burst())
    assert begun == runs
    assert max(at_once) == starts.AT_ONCE


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_launch_that_a_cancel_overtakes_opens_no_console(is_cancelled, monkeypatch):
    begun, asked = {}, []
    resources = SimpleNamespace(commands={"run": begun}, state=lambda _: SimpleNamespace(closed=None))

    async def slow_launch(*_):
        if is_cancelled:
            begun["2"] = (Release.model_construct(), None)
        return "the launch"

    async def ask_host(request):
        asked.append(request)

    monkeypatch.setattr(consoles, "_launch", slow_launch)
    monkeypatch.setattr(consoles.host, "call", ask_host)
    asyncio.run(consoles.open_console(resources, Open.model_construct(run="run", generation=1)))
    assert asked == ([] if is_cancelled else ["the launch"])
