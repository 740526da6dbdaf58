"""teamrun in team mode, and the shell loop that a user might write in its place."""

import json

from bench.handoff import CYCLES, dev_and_qa, time_loop
from bench.peers.rig import Turn, idle
from tests.support.playbook import complete


def _job(rig, *options):
    team = rig.home / "dev-and-qa.json"
    team.write_text(json.dumps(dev_and_qa("team")))
    job = rig.play(lambda step, cycle: complete(**{"qaPassed": cycle == CYCLES} if step == "qa" else {}))
    return job, rig.product.json("run", team, "a task", *options, cwd=rig.project)["id"]


def teamrun(rig, *, with_idle):
    cold, _ = _job(rig, "--finish")
    warm, run = _job(rig)
    at_rest = idle(lambda: set(rig.product.processes()) - set(rig.product.processes(run))) if with_idle else {}
    rig.product.cli("finish", run, cwd=rig.project)
    rig.product.cli("stop")
    return Turn(
        cold.gaps + warm.gaps, [warm.first_request_at - warm.began], [cold.first_request_at - cold.began], **at_rest
    )


def loop(rig, **_):
    return Turn(time_loop(rig.product, rig.project))
