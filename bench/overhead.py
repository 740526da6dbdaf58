"""What teamrun adds to an agent's first request, and all that a run sends, read from real CLIs' requests."""

import json

from bench import _traffic
from bench.handoff import EDGES
from tests.support.playbook import Playbook, after, call, complete, real_rig
from tests.support.product import team

TASK, INSTRUCTIONS = "Add a --verbose flag.", "Verify the work, and report qaPassed."
SUMMARY = "The developer has added the flag, with a test of it."
LIMITS = {"relay": 4000, "team": 5500}


def _parts(value):
    """Every object in a request."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _parts(inner)


def added_bytes(request):
    schemas = {
        part["name"]: part
        for part in _parts(request.body)
        if "team_" in str(part.get("name")) and ("input_schema" in part or "parameters" in part)
    }
    assert any(name.endswith("team_complete_step") for name in schemas), "the tools were not offered"
    brief = request.user_text[request.user_text.rindex(_traffic.OPENING) :]
    for users_own in (TASK, INSTRUCTIONS, SUMMARY):
        brief = brief.replace(users_own, "")
    return len(brief.encode()) + len(json.dumps(list(schemas.values()), separators=(",", ":")).encode())


def overhead(product, project, provider, mode):
    """Bytes, and turns beyond those that the step takes: a call, its completion, and for Codex the words that end it.

    The step measured has the longest wording: it is read-only, joins late, reports a flag and has a check.
    """
    moves = [after(0.2, call("team_read_notes")), complete(SUMMARY, qaPassed=True)]
    product.model.script = playbook = Playbook(lambda *_: moves)
    qa = {"id": "qa", "provider": provider, "readOnly": True, "instructions": INSTRUCTIONS, "check": "true"}
    dev = {"id": "dev", "provider": "scripted", "script": [{"summary": SUMMARY}]}
    run = product.start(team([dev, qa], EDGES, mode=mode), project, TASK)
    assert run.wait()["path"] == ["dev", "qa"], run.story()
    for action in ("pause", "resume", "finish"):
        run.steer(action)
    first, second, *more = playbook.requests["qa", 1]
    spent_on_status = more[1:] if provider == "codex" else more
    # Claude Code may send its first request before the tools are connected, and then adds them to the second.
    return added_bytes(first if first.find_tool("team_complete_step") else second), len(spent_on_status)


def measure():
    with real_rig() as (product, project):
        found = {(cli, mode): overhead(product, project, cli, mode) for mode in LIMITS for cli in ("claude", "codex")}
        traffic = _traffic.measure(product, project)
    sizes = {
        f"Added to the first request, {cli}, {mode} mode (bytes, at most {LIMITS[mode]})": size
        for (cli, mode), (size, _) in found.items()
    }
    return sizes | {"Model turns spent on status events": sum(turns for _, turns in found.values())} | traffic


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
