import psutil

from teamrun.host import control
from tests.support.product import chain, new_project, of_the_living, step, until


def ends(run):
    return run.until(lambda view: view["status"] == "awaiting-finalization")["path"]


def test_a_host_that_stops_answering_stalls_every_run_in_plain_sight(product, tmp_path, gate):
    checking = product.start(chain(step("dev", check=gate.command)), new_project(tmp_path / "a"))
    opening = product.start(chain({"id": "ask", "kind": "wait"}, step("dev")), new_project(tmp_path / "b"))
    question = opening.wait()["question"]["id"]
    gate.await_entries()
    http, host = product.http, psutil.Process(product.pid("host"))

    def stalls(run):
        found = http.get(f"/api/runs/{run.id}").json()["stalls"]
        return [each for each in found if each["reason"] == "machine-fault" and "does not answer" in str(each)]

    host.suspend()
    try:
        assert http.post(f"/api/runs/{opening.id}/answer", json={"text": "Go", "question": question}).is_success
        until(lambda: stalls(checking), "the machine's stall")
        until(lambda: len(stalls(opening)) == 2, "the stall of the step whose request failed")
    finally:
        host.resume()
    gate.open()
    assert ends(checking) == ["dev"]
    assert gate.entries == 1
    opening.steer("resume")
    assert ends(opening) == ["ask", "dev"]
    assert len(opening.briefs("dev")) == 1


def test_stop_ends_a_host_that_does_not_answer(product, monkeypatch):
    product.get("/api/status")
    psutil.Process(product.pid("host")).suspend()
    monkeypatch.setattr(control, "STATUS_SECONDS", 3)
    monkeypatch.setattr(control.os, "environ", product.env)
    assert control.stop(product.home)
    assert product.processes() == []


def test_a_command_uses_the_host_that_the_service_is_starting(product, project):
    """A check that ignores SIGTERM keeps the next host from answering for long enough."""
    product.start(chain(step("dev", check="trap '' TERM; touch ready; sleep 600")), project)
    until((project / "ready").exists)

    def hosts():
        return sum(words[-1:] == ["teamrun.host"] for words in of_the_living(product.processes(), "cmdline"))

    killed = psutil.Process(product.pid("host"))
    killed.kill()
    until(lambda: killed not in product.processes() and hosts(), "the service to start a host")
    control.start(product.home, product.env)
    assert product.pid("host") != killed.pid
    until(lambda: hosts() == 1, "the second host to leave")
    assert product.json("runs", "--all")


def test_cancelling_a_run_as_its_check_ends_leaves_nothing_behind(product, project):
    leftover = "trap 'touch ending' TERM; touch ready; while :; do sleep 0.05; done"
    check = f'sh -c "{leftover}" & until [ -e ready ]; do sleep 0.05; done'
    run = product.start(chain(step("dev", check=check)), project)
    until((project / "ending").exists)
    run.steer("cancel")
    assert run.processes() == []
    assert ends(product.start(chain(step("dev", check="true")), project)) == ["dev"]
