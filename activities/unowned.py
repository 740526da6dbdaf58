"""Commands on the host that no open run owns. The reconciler ends those that a killed service leaves."""

import uuid

from teamrun.domain.checks import Executed
from teamrun.host import client as host
from teamrun.host.cleanup import run_to_end
from teamrun.host.messages import Execute, Release

under_way: set[str] = set()
"""What the host takes for runs, though no workflow stands behind them."""


async def on_the_host(request: Execute) -> Executed:
    """The command ends when the wait for it does."""
    under_way.add(request.run)
    try:
        return await host.execute(request)
    finally:
        under_way.discard(request.run)
        await run_to_end(host.call(Release(run=request.run)))


async def for_closed_run(request: Execute) -> Executed:
    """The host takes nothing more in that run's name."""
    return await on_the_host(request.model_copy(update={"run": f"{request.run}-{uuid.uuid4().hex[:8]}"}))
