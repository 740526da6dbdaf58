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
from tests.campaigns.faults.racer import DEEDS


def _chunk(seed, count, part, runs):
    folder = Path(tempfile.mkdtemp(prefix=f"faults-{seed}-")).resolve()
    campaign = Campaign(folder, seed, real=part == "real", runs=runs)
    result = (campaign.race(count) if part == "races" else campaign.run(deal(seed, count))) | {"seed": seed}
    what = "races" if part == "races" else f"faults on {result['runs']} runs"
    print(f"Seed {seed}: {count} {what}, {len(result['violations'])} violations", flush=True)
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
        ("Raced split runs", sum(result.get("races", 0) for result in results), ""),
        *(
            (f"  {deed}", sum(result.get("deeds", {}).get(deed, 0) for result in results), "")
            for deed in (*DEEDS, "cancel")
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
@click.option("--races", default=50, show_default=True, help="Split runs that are steered at random moments.")
@click.option("--chunk", default=25, show_default=True, help="Faults or races for each fresh home.")
@click.option("--runs", default=3, show_default=True, help="Runs at once.")
@click.option("--tally", type=Path, help="A file that adds up the results of several invocations.")
def main(seed, scripted, real, races, chunk, runs, tally):
    """Kill and freeze teamrun, and steer runs, at random moments. Count what they lose or repeat."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what it started is stopped
    results = [json.loads(line) for line in tally.read_text().splitlines()] if tally and tally.exists() else []
    sides = ((scripted, "scripted"), (real, "real"), (races, "races"))
    chunks = [(min(chunk, total - done), side) for total, side in sides for done in range(0, total, chunk)]
    for number, (count, side) in enumerate(chunks, seed):
        results.append(_chunk(number, count, side, runs))
        if tally:
            with tally.open("a") as file:
                print(json.dumps(results[-1]), file=file)
    _report(results)
    sys.exit(any(result["violations"] for result in results))


main()
