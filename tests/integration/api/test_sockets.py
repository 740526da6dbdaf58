import json
import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed

from tests.integration.api.browsers import desktop, open_socket
from tests.support.product import chain, step, until


def test_a_console_that_closes_under_a_viewers_hands_logs_no_error(product, project):
    run = product.start(chain(step("dev")), project)
    agent = run.wait()["agents"][0]["id"]
    with open_socket(desktop(product), f"/api/runs/{run.id}/consoles/{agent}") as console, suppress(ConnectionClosed):
        console.recv(60)
        threading.Thread(target=run.steer, args=["cancel"]).start()
        while True:
            console.send(json.dumps({"rows": 30, "columns": 100}))
    assert run.until(lambda now: now["status"] == "cancelled")
    assert "Traceback" not in (product.home.logs / "service.log").read_text()


def test_keys_arrive_though_their_viewer_leaves_at_once(product, project):
    run = product.start(chain(step("dev")), project, task="A long scrollback. " * 5000)
    agent, browser = run.wait()["agents"][0]["id"], desktop(product)
    for number in range(10):
        with open_socket(browser, f"/api/runs/{run.id}/consoles/{agent}") as console:
            console.send(json.dumps({"keys": f"Last words {number}\r"}))
        until(lambda number=number: run.heard(f"Last words {number}"))
