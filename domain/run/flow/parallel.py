"""What parallel branches hand on together. It depends on how they are drawn, never on which came first."""

from teamrun.domain.flags import Flags, FlagValue, spell
from teamrun.domain.run.visit import Fork, Handoff


def merge(fork: Fork) -> Handoff:
    """Where parallel steps meet, their flags are merged: booleans that conflict give false, others are dropped."""
    parts = [fork.arrivals[index] for index in sorted(fork.arrivals)]
    reported: dict[str, dict[str, FlagValue]] = {}
    for part in parts:
        for name, value in part.flags.items():
            reported.setdefault(name, {}).setdefault(spell(value), value)
    flags: Flags = {}
    conflicts: list[str] = []
    for name, values in reported.items():
        if len(values) == 1:
            flags[name] = next(iter(values.values()))
        elif all(isinstance(value, bool) for value in values.values()):
            flags[name] = False
        else:
            conflicts.append(f'Parallel steps disagree on the flag "{name}" ({", ".join(values)}), so it was dropped.')
    return Handoff(
        sources=list({source.visit: source for part in parts for source in part.sources}.values()),
        flags=flags,
        risks=list(dict.fromkeys([*(risk for part in parts for risk in part.risks), *conflicts])),
        exchanges=list({(e.question, e.answer): e for part in parts for e in part.exchanges}.values()),
        answered=any(part.answered for part in parts),
        joins=sorted({join for part in parts for join in part.joins}),
        shared_since=next((part.shared_since for part in parts if part.shared_since), None),
    )
