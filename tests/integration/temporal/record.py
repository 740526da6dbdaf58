"""`python -m tests.integration.temporal.record` records the histories that must replay.

They stand for users' open runs. Record them again only after raising `WORKFLOW_VERSION`, or before its first release.
"""

import json
import lzma
import platform
import shutil
import tempfile
from base64 import b64decode, b64encode
from pathlib import Path

from teamrun.domain.run.execution import WORKFLOW_VERSION
from tests.support.product import Product, chain, new_project, step, team, until
from tests.support.temporal import separate_server, stock_cli

HISTORIES = Path(__file__).parent / "histories"


def loop_with_a_check_and_a_question(product, project):
    dev = step("dev", {}, {"run": "touch done"}, check="test -f done")
    edges = [
        ("start", "dev"),
        ("dev", "dev", {"checkPassed": False}),
        ("dev", "ask", {"checkPassed": True}),
        ("ask", "end"),
    ]
    run = product.start(team([dev, {"id": "ask", "kind": "wait"}], edges, maxCycles=1), project)
    for action, fields in [("add-cycles", {"count": 1}), ("answer", {"text": "yes"}), ("finish", {})]:
        run.wait()
        run.steer(action, **fields)
    return run


def fan_out_with_a_message(product, project):
    asks = step("left", {"calls": [{"tool": "team_ask", "arguments": {"to": "right", "text": "Well?"}}]})
    nodes = [asks, step("right", ownWorktree=True), {"id": "meet", "kind": "join"}]
    edges = [("start", "left"), ("start", "right"), ("left", "meet"), ("right", "meet"), ("meet", "end")]
    run = product.start(team(nodes, edges, mode="team", freeForm=True), project)
    run.wait()
    return run


def agent_killed_then_cancelled(product, project):
    run = product.start(chain(step("dev", {"seconds": 600})), project, workspace="worktree")
    until(lambda: run.briefs("dev"))
    run.processes()[0].kill()
    until(lambda: run.heard("cut short"))
    run.steer("cancel")
    return run


def _anonymous(value, host):
    """Without this machine's name, which payloads hold in base64."""
    if isinstance(value, dict):
        if "metadata" in value and "data" in value:
            data = b64decode(value["data"]).replace(f'"{host}"'.encode(), b'"machine"')
            return value | {"data": b64encode(data).decode()}
        return {key: _anonymous(inner, host) for key, inner in value.items()}
    if isinstance(value, list):
        return [_anonymous(inner, host) for inner in value]
    return value.replace(f"@{host}", "@machine") if isinstance(value, str) else value


def main():
    shutil.rmtree(HISTORIES, ignore_errors=True)
    HISTORIES.mkdir()
    with (
        tempfile.TemporaryDirectory() as folder,
        separate_server() as address,
        Product(Path(folder, "user"), env={"TEMPORAL_ADDRESS": address}) as product,
    ):
        for story in (loop_with_a_check_and_a_question, fan_out_with_a_message, agent_killed_then_cancelled):
            run = story(product, new_project(Path(folder, story.__name__)))
            shown = stock_cli(product.env, "workflow", "show", "-w", f"teamrun-{run.id}", "-o", "json").stdout
            history = json.dumps(_anonymous(json.loads(shown), platform.node()), separators=(",", ":"))
            (HISTORIES / f"{WORKFLOW_VERSION}-{story.__name__}.json.xz").write_bytes(lzma.compress(history.encode()))


if __name__ == "__main__":
    main()
