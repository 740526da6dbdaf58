from concurrent.futures import ThreadPoolExecutor

from bench.long_run import executions
from tests.support.product import chain, step

SENDERS = 3
RESTLESS_STEPS = 35


def test_no_signal_is_lost_or_taken_twice_as_the_workflow_continues_as_new(product, project):
    run = product.start(chain({"id": "ask", "kind": "wait"}, step("dev"), maxCycles=1), project)
    question = run.wait()["question"]

    def send(sender):
        sent = 0
        while executions(run) < 2:
            sent += 1
            run.steer("add-cycles", id=f"{sender}-{sent}", count=1)
        run.steer("add-cycles", id=f"{sender}-1", count=1)
        return sent

    with ThreadPoolExecutor(SENDERS) as pool:
        sent = sum(pool.map(send, range(SENDERS)))
    run.steer("answer", text="Yes", question=question["id"])
    view = run.wait()
    assert (view["maxCycles"], view["path"]) == (1 + sent, ["ask", "dev"])
    assert len(run.timeline("control")) == sent


def test_a_run_that_never_rests_continues_as_new_and_takes_each_step_once(product, project):
    names = [f"step{number}" for number in range(RESTLESS_STEPS)]
    run = product.start(chain(*map(step, names)), project)
    assert run.wait()["path"] == [act["step"] for act in run.acts("hear")] == names
    assert executions(run) > 0


def test_a_run_continues_as_new_while_its_check_runs(product, project, gate):
    run = product.start(chain(step("dev", check=gate.command)), project)
    gate.await_entries()
    while not executions(run):
        run.steer("add-cycles", count=1)
    gate.open()
    assert (run.wait()["status"], gate.entries, len(run.timeline("check-passed"))) == ("awaiting-finalization", 1, 1)
