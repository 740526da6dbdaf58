"""What a service leaves alone while nothing happens."""

from tests.support.product import chain, step, until
from tests.support.temporal import stock_cli

ASK = {"id": "ask", "kind": "wait"}


def test_a_sweep_for_closed_workflows_wakes_no_parked_run(product, project):
    owner = product.env | product.json("env")
    parked, ended = (product.start(chain(ASK, step("dev")), project, workspace="share") for _ in range(2))
    parked.wait(), ended.wait()
    stock_cli(owner, "workflow", "terminate", "-w", f"teamrun-{ended.id}")
    until(lambda: ended.get()["status"] == "cancelled", "a sweep")
    parked.steer("pause")

    history = stock_cli(owner, "workflow", "show", "-w", f"teamrun-{parked.id}").stdout
    assert history.count("WorkflowExecutionSignaled") == 1
