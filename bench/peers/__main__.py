"""`python -m bench.peers [ROUNDS]` gives teamrun and its peers the same job in turn, and prints the medians."""

import statistics
import sys

from bench import machine
from bench.peers import cao, claude_teams, fan_out, ours, programs, takt
from bench.peers.rig import Rig
from tests.support.playbook import real_rig

ROUNDS = 3
TARGET = 0.5
"""The most that teamrun's median hand-off may take, as a share of the fastest peer's."""
PEERS = {"Claude Code's agent teams": claude_teams.turn, programs.TAKT: takt.turn, programs.CAO: cao.turn}
CONTENDERS = {"teamrun": ours.teamrun, "A `claude -p --resume` loop": ours.loop, **PEERS}
FIGURES = {
    "hand_off": "Hand-off (s)",
    "warm_start": "Command to first model request, with the server up, if there is one (s)",
    "cold_start": "The same with nothing running (s)",
    "idle_megabytes": "With one idle team, agents not counted: resident (MB)",
    "idle_percent": "The same: CPU (% of a core)",
}


def _play(rounds):
    turns = {name: [] for name in CONTENDERS}
    with real_rig() as (product, project):
        for number in range(1, rounds + 1):
            for name, take_turn in CONTENDERS.items():
                print(f"Round {number} of {rounds}: {name}", file=sys.stderr, flush=True)
                turns[name].append(take_turn(Rig(product, project), with_idle=number == rounds))
    return turns


def _samples(turns, figure):
    samples = [sample for turn in turns for sample in getattr(turn, figure)]
    return _samples(turns, "cold_start") if figure == "warm_start" and not samples else samples


def _judge_target(turns):
    medians = {name: statistics.median(_samples(turns[name], "hand_off")) for name in CONTENDERS}
    fastest = min(PEERS, key=medians.get)
    share = medians["teamrun"] / medians[fastest]
    verdict = "met" if share <= TARGET else "missed"
    return f"A hand-off takes {share:.2f} of the fastest peer's ({fastest}). The target of {TARGET} is {verdict}."


def main(rounds=ROUNDS):
    turns = _play(rounds)
    print(machine())
    for figure, label in FIGURES.items():
        print(f"\n{label}\n  {'':<32} {'median':>8} {'least':>8} {'most':>8} {'samples':>8}  teamrun over it")
        own = statistics.median(_samples(turns["teamrun"], figure))
        for name in CONTENDERS:
            if samples := _samples(turns[name], figure):
                median = statistics.median(samples)
                spread = f"{median:8.3g} {min(samples):8.3g} {max(samples):8.3g} {len(samples):8}"
                print(f"  {name:<32} {spread}  {own / median:.2f}")
    print(f"\n{_judge_target(turns)}\n")
    fan_out.main(rounds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
