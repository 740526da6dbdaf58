// The way that a rehearsal has taken, as marks on the canvas.
import type { Run, StepRecord } from "../../api/runs";
import type { Marks } from "../../canvas/Canvas";
import type { Mark } from "../../canvas/StepCard";
import type { Step, Team } from "../../canvas/team";
import { counted, words } from "../../parts/format";

type Visit = StepRecord["visit"];

/** The step's id in the team at the end of the trail, if it is one of that team's in any item. */
function idWithin(trail: Step[], address: string) {
  const parts = address.split("/");
  for (const step of trail) {
    if (parts.shift() !== step.id) return undefined;
    if (step.each) parts.shift();
  }
  return parts.length === 1 ? parts[0] : undefined;
}

/** A visit comes from the one before it in its scope. Where branches begin or meet, it comes from other scopes' last. */
function wiresTaken(team: Team, visits: { id: string; scope: string }[]) {
  const start = team.nodes.find(({ kind }) => kind === "start")?.id ?? "";
  const last = new Map<string, string>();
  const taken = new Set<number>();
  for (const { id, scope } of visits) {
    const from = (...sources: (string | undefined)[]) =>
      team.edges.flatMap((wire, index) => (wire.to === id && sources.includes(wire.from) ? index : []));
    const direct = from(last.get(scope) ?? start);
    for (const index of direct.length ? direct : from(...last.values(), start)) taken.add(index);
    last.set(scope, id);
  }
  return taken;
}

function markOf(step: Step, visits: Visit[], run: Run, isOf: (address: string | null) => boolean): Mark {
  const stall = run.stalls.find((each) => isOf(each.step));
  if (stall) return { tone: "warn", note: words(stall.reason) };
  if (step.failed) return { tone: "bad" };
  const items = run.items.filter((item) => isOf(item.step));
  const kept = items.filter(({ status }) => status === "kept").length;
  const playing = run.moving && visits.some(({ phase }) => phase !== "left");
  if (items.length) return { tone: "accent", note: `${kept} of ${counted(items.length, "item")} kept`, playing };
  const times = visits.length > 1 ? `Played ${visits.length} times` : "Played";
  return { tone: "accent", note: playing ? "Playing…" : times, playing };
}

export function lightsOf(trail: Step[], team: Team, run: Run, records: StepRecord[]): Marks {
  const visits = records.flatMap(({ visit }) => {
    const id = idWithin(trail, visit.step.id);
    // A team step has a record for each landing of its items, too.
    return id && !(visit.step.kind === "team" && visit.before) ? { id, scope: visit.scope, visit } : [];
  });
  const marks: Marks = { steps: new Map(), wires: new Map() };
  for (const index of wiresTaken(team, visits)) marks.wires.set(index, { tone: "accent" });
  for (const step of team.nodes) {
    const own = visits.filter(({ id }) => id === step.id).map(({ visit }) => visit);
    const isOf = (address: string | null) => idWithin(trail, address ?? "") === step.id;
    if (own.length || (step.kind === "start" && visits.length)) marks.steps.set(step.id, markOf(step, own, run, isOf));
  }
  return marks;
}
