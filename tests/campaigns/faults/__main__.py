"""`make faults`. Exits with 1 on any violation, and then keeps the chunk's folder."""

import json
import shutil
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

import click

from tests.campaigns.faults import audit
from tests.campaigns.faults.campaign import DECK, Campaign, deal


def _chunk(seed, count, real, runs):
    folder = Path(tempfile.mkdtemp(prefix=f"faults-{seed}-")).resolve()
    result = Campaign(folder, seed, real=real, runs=runs).run(deal(seed, count)) | {"seed": seed}
    print(f"Seed {seed}: {count} faults on {result['runs']} runs, {len(result['violations'])} violations", flush=True)
    if not result["violations"]:
        shutil.rmtree(folder)
    return result


def _report(results):
    sides = [[result for result in results if result["real"] is real] for real in (False, True)]
    faults = [sum((Counter(result["faults"]) for result in side), Counter()) for side in sides]
    found = [Counter(kind for result in side for kind, _ in result["violations"]) for side in sides]
    rows = [
        ("Faults", "scripted", "real CLIs"),
        *((f"  {kind}", *(side[kind] for side in faults)) for kind in DECK),
        ("  in all", *(side.total() for side in faults)),
        ("Runs", *(sum(result["runs"] for result in side) for side in sides)),
        ("  that split and merge", *(sum(result.get("splits", 0) for result in side) for side in sides)),
        *(
            (f"Other runs' {kind}s", *(sum(result["controls"].get(kind, 0) for result in side) for side in sides))
            for kind in ("cancel", "rewind", "tell")
        ),
        ("Violations", "", ""),
        *((f"  {kind}", *(side[kind] for side in found)) for kind in audit.KINDS),
    ]
    print("\n".join(f"{name:26}{scripted:>10}{real:>11}" for name, scripted, real in rows))
    print("Seeds:", *(result["seed"] for result in results))
    for result in results:
        for kind, evidence in result["violations"]:
            print(f"Seed {result['seed']}, {kind}: {evidence}")


@click.command()
@click.option("--seed", default=1, show_default=True, help="Of the first chunk. Each further one takes the next.")
@click.option("--scripted", default=250, show_default=True, help="Faults on runs of scripted agents.")
@click.option("--real", default=50, show_default=True, help="Faults on runs of the real Claude Code and Codex.")
@click.option("--chunk", default=25, show_default=True, help="Faults for each fresh home.")
@click.option("--runs", default=3, show_default=True, help="Runs at once.")
@click.option("--tally", type=Path, help="A file that adds up the results of several invocations.")
def main(seed, scripted, real, chunk, runs, tally):
    """Kill and freeze teamrun, and cancel, rewind and tell runs, at random moments. Count what they lose or repeat."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what it started is stopped
    results = [json.loads(line) for line in tally.read_text().splitlines()] if tally and tally.exists() else []
    sides = ((scripted, False), (real, True))
    chunks = [(min(chunk, total - done), side) for total, side in sides for done in range(0, total, chunk)]
    for number, (count, side) in enumerate(chunks, seed):
        results.append(_chunk(number, count, side, runs))
        if tally:
            with tally.open("a") as file:
                print(json.dumps(results[-1]), file=file)
    _report(results)
    sys.exit(any(result["violations"] for result in results))


main()
