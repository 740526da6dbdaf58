"""What a service leaves alone while nothing happens."""

import subprocess
import sys

from tests.support.product import chain, step, until
from tests.support.temporal import stock_cli

ASK = {"id": "ask", "kind": "wait"}
LOADING = """
import sys
from teamrun.api import memory
memory.import_libraries()
import teamrun.api.server
from pathlib import Path
from teamrun.store.history.database import Database
Database(Path(":memory:"))
print(*sys.modules)
from mcp import Client
"""


def test_the_service_loads_no_library_that_few_runs_need():
    loaded = subprocess.run([sys.executable, "-c", LOADING], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mcp.client", "mcp.server.mcpserver", "httpx2", "pyte", "apprise", "alembic"} & set(loaded)


def test_a_sweep_for_closed_workflows_wakes_no_parked_run(product, project):
    owner = product.env | product.json("env")
    parked, ended = (product.start(chain(ASK, step("dev")), project, workspace="share") for _ in range(2))
    parked.wait(), ended.wait()
    stock_cli(owner, "workflow", "terminate", "-w", f"teamrun-{ended.id}")
    until(lambda: ended.get()["status"] == "cancelled", "a sweep")
    parked.steer("pause")

    history = stock_cli(owner, "workflow", "show", "-w", f"teamrun-{parked.id}").stdout
    assert history.count("WorkflowExecutionSignaled") == 1
