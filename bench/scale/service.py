"""Settings, devices, notifications, and the care of the service."""

from contextlib import ExitStack

from bench.scale.home import OLD_RUNS
from bench.scale.stopwatch import Stopwatch
from tests.integration.api.browsers import desktop, own_id
from tests.integration.api.test_notifications import Receiver
from tests.support.terminal import Terminal


def _devices(watch, home):
    watch.command("remote on", "--listen", "127.0.0.1")
    for name in ("remote", "pair", "devices", "notifications"):
        watch.command(name)
    watch.route("POST /api/pairings")
    watch.command("remote off")
    watch.route("PUT /api/remote", body={})
    watch.route("POST /api/login-links")
    watch.route("POST /api/notifications/read", body={"upTo": 2**50})
    watch.route("POST /api/notifications/test")
    one, other = desktop(home.product), desktop(home.product)
    one.headers["Origin"] = str(one.base_url).rstrip("/")
    with Receiver() as receiver:
        watch.time("PUT /api/push", lambda: receiver.subscribe(one))
        for method in ("GET", "DELETE"):
            watch.route(f"{method} /api/push", client=one)
    watch.route("DELETE /api/devices/{device}", own_id(one))
    watch.command("devices revoke", own_id(other))


def _stop_and_restore(home):
    """With a stopwatch of its own, which does not ask the service that it stops for its CPU time."""
    watch = Stopwatch(home)
    watch.command("restart")
    watch.command("stop")
    with ExitStack() as stack:
        watch.time("teamrun serve", lambda: stack.enter_context(Terminal(home.product, "serve")).shows("http://"))
        home.product.cli("stop")
    watch.command("backup restore", home.product.folder / "backup.tar.gz", linear=True)
    return watch.timings


def tour(watch, home):
    for name in ("status", "projects", "providers", "settings", "remote", "devices", "notifications", "machines"):
        watch.route(f"GET /api/{name}")
    watch.route("GET /api/health")
    watch.route("GET /api/metrics")
    watch.route("PATCH /api/settings", body={"scope": "global", "changes": {"maxAgents": 13}})
    for path in ("projects/forget", "projects"):
        watch.route(f"POST /api/{path}", body={"path": str(home.project)})
    for name in ("status", "env", "token", "machines", "machines list"):
        watch.command(name)
    watch.command("ui", "--no-browser")
    for name in ("install", "remove"):  # this manager is told nothing: only a file is written, in the made-up HOME
        watch.command(f"autostart {name}", "--manager", "launchd")
    _devices(watch, home)
    assert len(watch.route("POST /api/prune", body={"olderThanDays": 250})["runs"]) == OLD_RUNS
    watch.command("prune")
    watch.route("POST /api/backups", linear=True)
    watch.command("backup create", home.product.folder / "backup.tar.gz", linear=True)
    watch.command("doctor", code=None)
    watch.command("demo")
    watch.timings |= _stop_and_restore(home)
