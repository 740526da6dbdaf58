// The way that a rehearsal has taken, as marks on the canvas.
import type { Run, StepRecord } from "../../api/runs";
import type { Marks } from "../../canvas/Canvas";
import type { Mark } from "../../canvas/StepCard";
import type { Step, Team, Wire } from "../../canvas/team";
import { counted, words } from "../../parts/format";

/** One entry into a step. `place` tells the copies of a called team apart. `flags` are there once it has handed on. */
type Entry = { id: string; place: string; open: boolean; flags?: Record<string, unknown> };

/** The step's id in the team at the end of the trail, if it is one of that team's in any item. */
function idWithin(trail: Step[], address: string) {
  const parts = address.split("/");
  for (const step of trail) {
    if (parts.shift() !== step.id) return undefined;
    if (step.each) parts.shift();
  }
  return parts.length === 1 ? parts[0] : undefined;
}

/** The wires from one step to another with only joins between them, since the run keeps no record of a join. */
function wayBetween(team: Team, from: string, to: string, allowed = team.edges, passed = [from]): Wire[] {
  return allowed.flatMap((wire) => {
    if (wire.from !== from) return [];
    if (wire.to === to) return [wire];
    const isJoin = !passed.includes(wire.to) && team.nodes.some(({ id, kind }) => id === wire.to && kind === "join");
    const rest = isJoin ? wayBetween(team, wire.to, to, allowed, [...passed, wire.to]) : [];
    return rest.length ? [wire, ...rest] : [];
  });
}

/** Those whose condition holds, and those with none where no other's does. */
function wiresOpenTo(team: Team, flags: Record<string, unknown>) {
  const isMet = ({ flag, equals }: Wire["when"][number]) => String(flags[flag]) === String(equals);
  const holding = team.edges.filter(
    ({ when, match }) => when.length && (match === "any" ? when.some(isMet) : when.every(isMet)),
  );
  return [...holding, ...team.edges.filter(({ from, when }) => !when.length && !holding.some((w) => w.from === from))];
}

/** In one copy of the team. An entry follows those that nothing has followed yet, or else begins a further branch. */
function wiresTaken(team: Team, entries: Entry[]) {
  const earlier = team.nodes
    .filter(({ kind }) => kind === "start")
    .map(({ id }): Entry => ({ id, place: "", open: false }));
  const unfollowed = new Set(earlier);
  const taken: Wire[] = [];
  for (const entry of entries) {
    const leadsHere = ({ id }: Entry) => wayBetween(team, id, entry.id).length > 0;
    const sources = [...unfollowed].filter(leadsHere);
    for (const source of sources.length ? sources : earlier.filter(leadsHere).slice(-1)) {
      // Its own flags may not have decided: those of a parallel step may have won.
      const byFlags = wayBetween(team, source.id, entry.id, wiresOpenTo(team, source.flags ?? {}));
      taken.push(...(byFlags.length ? byFlags : wayBetween(team, source.id, entry.id)));
      unfollowed.delete(source);
    }
    earlier.push(entry);
    unfollowed.add(entry);
  }
  // Nor is there a record of a called team's end.
  for (const { id, flags } of unfollowed)
    for (const end of team.nodes.filter(({ kind }) => kind === "end"))
      if (flags) taken.push(...wayBetween(team, id, end.id, wiresOpenTo(team, flags)));
  return taken;
}

function entriesIn(trail: Step[], run: Run, records: StepRecord[]): Entry[] {
  // A team step also has a record for each landing of its items.
  const visits = records.map(({ visit }) => visit).filter(({ step, before }) => !(step.kind === "team" && before));
  const open = new Set(run.steps.map(({ id }) => id));
  const recorded = visits.map(({ step, phase, outgoing }) => ({ address: step.id, left: phase === "left", outgoing }));
  const unrecorded = run.steps
    .filter(({ id, cycle }) => !visits.some((visit) => visit.step.id === id && visit.cycle === cycle))
    .map(({ id }) => ({ address: id, left: false, outgoing: null }));
  return [...recorded, ...unrecorded].flatMap(({ address, left, outgoing }) => {
    const id = idWithin(trail, address);
    const place = address.slice(0, address.lastIndexOf("/") + 1);
    return id ? { id, place, open: open.has(address), flags: left ? outgoing?.flags : undefined } : [];
  });
}

function markOf(step: Step, entries: Entry[], run: Run, isOf: (address: string | null) => boolean): Mark {
  const stall = run.stalls.find((each) => isOf(each.step));
  if (stall) return { tone: "warn", note: words(stall.reason) };
  if (step.failed) return { tone: "bad" };
  const items = run.items.filter((item) => isOf(item.step));
  const kept = items.filter(({ status }) => status === "kept").length;
  const playing = run.moving && entries.some(({ open }) => open);
  if (items.length) return { tone: "accent", note: `${kept} of ${counted(items.length, "item")} kept`, playing };
  const times = entries.length > 1 ? `Played ${entries.length} times` : "Played";
  return { tone: "accent", note: playing ? "Playing…" : times, playing };
}

export function lightsOf(trail: Step[], team: Team, run: Run, records: StepRecord[]): Marks {
  const entries = entriesIn(trail, run, records);
  const taken = [...Map.groupBy(entries, ({ place }) => place).values()].flatMap((copy) => wiresTaken(team, copy));
  const marks: Marks = { steps: new Map(), wires: new Map() };
  for (const wire of taken) marks.wires.set(team.edges.indexOf(wire), { tone: "accent" });
  for (const step of team.nodes) {
    const own = entries.filter(({ id }) => id === step.id);
    const isOf = (address: string | null) => idWithin(trail, address ?? "") === step.id;
    if (own.length || taken.some(({ from, to }) => from === step.id || to === step.id))
      marks.steps.set(step.id, markOf(step, own, run, isOf));
  }
  return marks;
}
