"""A new pull request waits for what its run has cost."""

import asyncio
from types import SimpleNamespace

from teamrun.activities.change_feed import ChangeFeed
from teamrun.activities.pull_requests import _await_last_replies
from teamrun.domain.settings import Settings


def test_the_ledger_is_added_up_as_soon_as_the_last_turn_has_ended():
    agent, added = SimpleNamespace(in_turn=True, profile=SimpleNamespace(provider="claude")), []

    async def add_up(run):
        added.append((run, agent.in_turn))

    resources = SimpleNamespace(
        feed=ChangeFeed(),
        settings=lambda _: Settings(),
        state=lambda _: SimpleNamespace(agents={"qa": agent}),
        add_up_usage=add_up,
    )

    async def end_the_turn():
        agent.in_turn = False
        resources.feed.publish("r1")

    async def both():
        await asyncio.gather(_await_last_replies(resources, "r1"), end_the_turn())

    asyncio.run(both())
    assert added == [("r1", False)]
