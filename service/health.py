"""How this machine is doing, for a probe and for Prometheus."""

import asyncio
import shutil
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, generate_latest

from teamrun.domain.console import ConsoleState
from teamrun.domain.errors import UnavailableError
from teamrun.domain.model import Model
from teamrun.domain.run.stalls import Reason
from teamrun.service.service import Service
from teamrun.store.history.maintenance import Maintenance

PROBE_SECONDS = 3


class Health(Model):
    ok: bool
    problem: str | None
    """What keeps runs from moving."""
    warnings: list[str]


async def health(service: Service) -> Health:
    problem = service.reconciler.fault and service.reconciler.fault.detail
    try:
        await service.temporal.call(lambda client: client.service_client.check_health(), PROBE_SECONDS)
    except UnavailableError as error:
        problem = problem or str(error)
    return Health(ok=not problem, problem=problem, warnings=service.temporal.warnings)


async def metrics(service: Service) -> bytes:
    """The metrics, read from the history at each scrape, so that no restart resets them."""
    registry, resources = CollectorRegistry(), service.resources
    ProcessCollector(registry=registry)

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"teamrun_{name}", meaning, registry=registry).set(value)

    def gauges(name: str, meaning: str, label: str, values: Mapping[str, int]) -> None:
        family = Gauge(f"teamrun_{name}", meaning, [label], registry=registry)
        for each, value in values.items():
            family.labels(each).set(value)

    runs, now = await asyncio.to_thread(service.queries.open), datetime.now(UTC)
    stalls = [stall for run in runs for stall in run.stalls]
    reasons = Counter(stall.reason for stall in stalls)
    consoles = Counter(agent.console for run in runs for agent in run.agents)
    gauge("healthy", "1 while nothing on this machine keeps runs from moving.", (await health(service)).ok)
    counts = await asyncio.to_thread(Maintenance(resources.database).counts)
    gauges("runs", "Runs on record.", "status", {str(status): count for status, count in counts.items()})
    gauge("runs_needing_a_person", "Runs in the inbox.", sum(run.needs_person for run in runs))
    gauges("stalls", "Stalls of open runs.", "reason", {reason: reasons[reason] for reason in Reason})
    gauge("oldest_stall_seconds", "Its age.", max(((now - each.since).total_seconds() for each in stalls), default=0))
    gauges("consoles", "Consoles of open runs.", "state", {state: consoles[state] for state in ConsoleState})
    gauge("history_bytes", "The size of the database.", resources.home.history.stat().st_size)
    gauge("disk_free_bytes", "On the disk that holds the home.", shutil.disk_usage(resources.home.root).free)
    return generate_latest(registry)
