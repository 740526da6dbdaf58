"""All that a real CLI sends to its model in a run of three cycles, and what it sends with no teamrun around it."""

import json
import threading
from contextlib import suppress

from ptyprocess import PtyProcess

from tests.support.playbook import Playbook, complete, shell
from tests.support.product import team, until
from tests.support.real_clis import BIN
from tests.support.scripted_model import Text

TASK = "Add a table of prices."
OPENING = "From teamrun"
CYCLES = 3
FIRST_WORK = 'for n in $(seq 250); do echo "PRICE_$n = $n  # cents, before any tax"; done > prices.py'
"""Its diff has 10 kB."""
EDGES = [("start", "dev"), ("dev", "qa"), ("qa", "dev", {"qaPassed": False}), ("qa", "end", {"qaPassed": True})]
BARE = {
    "claude": [
        BIN / "claude",
        "--permission-mode=bypassPermissions",
        '--settings={"skipDangerousModePermissionPrompt":true}',
    ],
    "codex": [BIN / "codex", "--no-daemon", "--ask-for-approval=never", "--sandbox=danger-full-access"],
}


def size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def _moves(step, cycle):
    if step == "qa":
        fault = f"The price of article {cycle} is wrong: it should be {cycle}00 cents."
        return [
            complete(
                fault if cycle < CYCLES else "Every price is right now, and I tried each.", qaPassed=cycle == CYCLES
            )
        ]
    mend = f"sed -i 's/^PRICE_{cycle - 1} = {cycle - 1} /PRICE_{cycle - 1} = {cycle - 1}00 /' prices.py"
    return [
        shell(FIRST_WORK if cycle == 1 else mend),
        complete("The table of prices is written, as the task and QA ask."),
    ]


def _brief(request):
    return len(request.user_text[request.user_text.rindex(OPENING) :].encode())


def three_cycles(product, project, provider):
    playbook, every = Playbook(_moves), []
    product.model.script = lambda request: every.append(request) or playbook(request)
    dev = {"id": "dev", "provider": provider, "instructions": "Implement the task, and test it."}
    qa = {"id": "qa", "provider": provider, "readOnly": True, "instructions": "Verify the work, and report qaPassed."}
    run = product.start(team([dev, qa], EDGES, mode="team"), project, TASK, workspace="worktree")
    assert run.wait()["path"] == ["dev", "qa"] * CYCLES, run.story()
    run.steer("cancel")
    first = {visit: requests[0] for visit, requests in playbook.requests.items()}
    return {
        "All requests": sum(size(request.body) for request in every),
        "Requests": len(every),
        "The first request": size(first["dev", 1].body),
        **{f"The brief of {step} in cycle {cycle}": _brief(request) for (step, cycle), request in first.items()},
    }


def _drain(process):
    with suppress(EOFError):
        while True:
            process.read(65536)


def bare_request(product, project, provider):
    """The size of the first request for the same task, given to the CLI in a terminal of its own."""
    every = []
    product.model.script = lambda request: every.append(request) or Text("ok")
    process = PtyProcess.spawn(
        [*map(str, BARE[provider]), "--", TASK], cwd=project, env=product.env | {"IS_SANDBOX": "1"}
    )
    threading.Thread(target=_drain, args=[process], daemon=True).start()
    try:
        first = until(lambda: [request for request in every if request.tools], "the bare CLI's request")[0]
    finally:
        process.terminate(force=True)
    return size(first.body)


def measure(product, project):
    found = {}
    for cli in BARE:
        sizes = {"The bare CLI's first request": bare_request(product, project, cli)}
        found |= {f"{name}, {cli}": value for name, value in (sizes | three_cycles(product, project, cli)).items()}
    return found
