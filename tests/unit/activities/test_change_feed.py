"""Waiting for news leaves nothing behind."""

import asyncio

from teamrun.activities.change_feed import ChangeFeed


def test_a_run_that_nobody_waits_for_any_more_is_forgotten():
    async def changed_after_a_wait():
        news = ChangeFeed()
        waits = {run: asyncio.create_task(news.next(run)) for run in ("given up", "awaited")}
        await asyncio.sleep(0)
        waits["given up"].cancel()
        await asyncio.wait([waits["given up"]])
        news.publish_all()
        await waits["awaited"]
        return news.followed

    assert not asyncio.run(changed_after_a_wait())
