import contextlib
import socket
import subprocess

import psutil

from teamrun.host import control
from tests.integration.backlog.helpers import ASKS, add_ticket, save_team, start_ticket
from tests.support.product import TEAMRUN, Product, chain, step, until


def start_under(product, limit):
    command = ["/bin/sh", "-c", f'ulimit {limit}; exec "$0" token', TEAMRUN]
    subprocess.run(command, env=product.env, cwd=product.folder, check=True, capture_output=True)


def test_many_tickets_run_under_a_low_limit_which_agents_and_checks_keep(tmp_path, project, gate):
    """Twelve runs at work need more than 64 descriptors, so a low limit stands in for many more runs."""
    seen = tmp_path / "limits"
    note = f"ulimit -Sn >> {seen}"
    crew = save_team(project, chain(step("dev", {"run": note}, check=f"{note}; {gate.command}"), ASKS))
    with Product(tmp_path / "user") as product:
        start_under(product, "-Sn 64")
        runs = [start_ticket(product, add_ticket(product, project, team=crew, worktree=True)) for _ in range(12)]
        gate.await_entries(12)
        assert psutil.Process(product.pid("host")).num_fds() > 64
        gate.open()
        assert all(run.wait()["question"] for run in runs)

        psutil.Process(product.pid("host")).kill()
        until(lambda: (status := control.ask(product.home, "status")) and status["pids"]["temporal"])
        assert start_ticket(product, add_ticket(product, project, team=crew, worktree=True)).wait()["question"]
    assert seen.read_text().split() == ["64"] * 26


def test_a_host_that_is_out_of_descriptors_says_so_once_and_recovers(tmp_path, project):
    with Product(tmp_path / "user") as product, contextlib.ExitStack() as held:
        start_under(product, "-n 128")
        log, host = product.home.logs / "host.log", psutil.Process(product.pid("host"))

        def occupy(count):
            with contextlib.chdir(product.home.private):
                for _ in range(count):
                    held.enter_context(socket.socket(socket.AF_UNIX)).connect(control.SOCKET)

        occupy(108 - host.num_fds())
        run = product.start(chain(step("dev")), project)
        assert "ulimit -Hn" in str(run.wait()["stalled"])
        occupy(40)
        until(log.read_text, "the host to run out")
        held.close()
        run.steer("resume")
        assert run.until(lambda view: view["status"] == "awaiting-finalization")
        assert len(log.read_text().splitlines()) == 1
