"""After a night of runs: the inbox, the list, the digest, the statistics, and allowing something for all of them."""

from bench.scale.page import screens
from bench.scale.prose import words
from bench.scale.stopwatch import REPEATS
from tests.support.product import chain
from tests.support.runs import ANSWER

WAITING, ALLOWED = 2, 5
"""As many runs ask a question as are finished and not merged."""
RARE, TEAM = "quarterly", "Nightly"
_WRITES = {"id": "build", "kind": "command", "run": "echo $TEAMRUN_RUN > new.txt"}


def _night(home):
    tasks = [f"{RARE * (not number)} {words(number, 60)}" for number in range(WAITING * home.times)]
    asking, unmerged = ([home.start(chain(node, name=TEAM), task=task) for task in tasks] for node in (ANSWER, _WRITES))
    for run in (*asking, *unmerged):
        run.wait()
    for run in unmerged:
        run.steer("finish")
    return asking, unmerged


def _list(watch):
    watch.command("runs", repeats=REPEATS)
    watch.command("runs", "--all", "--team", TEAM, note="of a rare team")
    watch.command("inbox", linear=True)
    watch.route("GET /api/runs")
    watch.route("GET /api/runs", query={"team": TEAM}, note="of a rare team")
    watch.route("GET /api/runs", query={"search": RARE}, note="with a rare word", linear=True)
    watch.route("GET /api/inbox", linear=True)


def _add_up(watch):
    watch.command("digest", "--keep", repeats=REPEATS, linear=True)
    watch.command("digest", "--days", 400, note="of all time", repeats=REPEATS, linear=True)
    watch.command("stats", repeats=REPEATS, linear=True)
    until = watch.route("GET /api/digest", linear=True)["until"]
    watch.route("GET /api/stats", linear=True)
    for name in ("team_get_digest", "team_get_stats"):
        watch.tool(name, linear=True)
    watch.route("PUT /api/digest/mark", body={"until": until})


def _allow(watch, home, run):
    """Nothing asks these hosts for anything: they are only written into the settings."""
    hosts = [f"host:api{number}.example.com" for number in range(ALLOWED * home.times)]
    watch.route("PATCH /api/allowances", body={"allow": hosts}, linear=True)
    watch.command("allow", "one.example.com", linear=True)
    watch.command("allow", note="listing", linear=True)
    watch.route("POST /api/runs/{run}/allow", run.id, body={"allow": ["host:two.example.com"], "scope": "run"})
    watch.route("GET /api/allowances", linear=True)
    watch.route("GET /api/runs/{run}/sandbox", run.id)
    watch.route("GET /api/sandbox")


def _on_the_page(watch, home):
    with screens(watch, home) as screen:
        for name in ("inbox", "runs"):
            screen.shows(f"the {name}", f"/{name}", "[data-run]", linear=True)
            screen.searches(f"the {name}", "Search", RARE, "role=button[name='Needs you 1']")
        screen.shows("the digest", "/digest", "text=All projects, since", linear=True)
        screen.shows("the statistics", "/stats", "text=Runs by day", linear=True)
        screen.shows("what is allowed", "/settings/sandbox", "text=Allowed in one project", linear=True)


def tour(watch, home):
    asking, unmerged = _night(home)
    _list(watch)
    _allow(watch, home, asking[0])
    _on_the_page(watch, home)
    _add_up(watch)
    for run in (*asking, *unmerged):
        run.steer("dismiss")
