"""A CLI that has just been given a text has the CPU before the run's bookkeeping."""

import asyncio

from teamrun.activities.resources import Resources

LONGEST_SECONDS = 0.1


def receipt_to_request(*, first: bool) -> float:
    """A CLI confirms a text about this many seconds before it has asked its model."""
    return 0.05 if first else 0.02


async def give_way(resources: Resources, run: str, delivery: str, *, first: bool) -> None:
    """No step waits for this: it ends as soon as any agent of the run calls."""

    async def taken_in() -> None:
        await resources.receipts.next(f"{run}/{delivery}")
        await asyncio.sleep(receipt_to_request(first=first))

    endings = [asyncio.create_task(taken_in()), asyncio.create_task(resources.receipts.next(run))]
    try:
        await asyncio.wait(endings, timeout=LONGEST_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for ending in endings:
            ending.cancel()
