"""A CLI that has just been given a text has the CPU before the run's bookkeeping."""

import asyncio

from teamrun.activities.resources import Resources

LONGEST_SECONDS = 0.1
RECEIPT_TO_REQUEST_SECONDS = 0.02
"""A CLI confirms a text about this long before it has asked its model."""


async def give_way(resources: Resources, run: str, delivery: str) -> None:
    """No step waits for this: it ends as soon as any agent of the run calls."""

    async def taken_in() -> None:
        await resources.receipts.next(f"{run}/{delivery}")
        await asyncio.sleep(RECEIPT_TO_REQUEST_SECONDS)

    endings = [asyncio.create_task(taken_in()), asyncio.create_task(resources.receipts.next(run))]
    try:
        await asyncio.wait(endings, timeout=LONGEST_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for ending in endings:
            ending.cancel()
