// Steps that were copied, with the wires between them. They travel as text, so also to another team or tab.
import { bottom, freeSpot, GRID, type Point, right, sizeOf, snapped } from "../canvas/geometry";
import { placeCards } from "../canvas/layout";
import type { Step, Team, Wire } from "../canvas/team";
import { freshId, freshRole, pinned } from "./edits";

export type Clipping = { teamrunSteps: { step: Step; at: Point }[]; wires: Wire[] };

export function clip(team: Team, ids: string[]): Clipping {
  const cards = placeCards(team);
  const steps = team.nodes.filter(({ id }) => ids.includes(id));
  return {
    teamrunSteps: steps.map((step) => ({ step, at: snapped(cards.get(step.id) as Point) })),
    wires: team.edges.filter(({ from, to }) => ids.includes(from) && ids.includes(to)),
  };
}

/** The clipboard may hold anything. */
export function readClipping(text: string): Clipping | undefined {
  try {
    const clipping: Clipping = JSON.parse(text);
    const whole =
      clipping.teamrunSteps.every(({ step, at }) => step.id.length && step.kind && Number.isFinite(at.x + at.y)) &&
      clipping.wires.every(({ from, to, when }) => from && to && Array.isArray(when));
    return whole ? clipping : undefined;
  } catch {
    return undefined;
  }
}

/** Adds the steps where there is room, near `at` or else near where they were, under ids that are free. */
export function paste(team: Team, { teamrunSteps, wires }: Clipping, at?: Point): Team {
  const started = team.nodes.some(({ kind }) => kind === "start");
  const copies = teamrunSteps.filter(({ step }) => !(started && step.kind === "start"));
  if (!copies.length) return team;
  const boxes = copies.map((copy) => ({ ...copy.at, ...sizeOf(copy.step) }));
  const corner = { x: Math.min(...boxes.map(({ x }) => x)), y: Math.min(...boxes.map(({ y }) => y)) };
  const size = { width: Math.max(...boxes.map(right)) - corner.x, height: Math.max(...boxes.map(bottom)) - corner.y };
  const wanted = at ? snapped(at) : { x: corner.x, y: corner.y + size.height + 4 * GRID };
  const spot = freeSpot({ ...wanted, ...size }, [...placeCards(team).values()], 3 * GRID);

  const ids = new Map<string, string>();
  for (const { step } of copies)
    ids.set(step.id, freshId([...team.nodes.map(({ id }) => id), ...ids.values()], step.id));
  const renamed = (id: string) => ids.get(id) ?? id;
  const nodes = copies.map(({ step }) => ({
    ...step,
    id: renamed(step.id),
    ...(step.role && { role: freshRole(team.nodes, step.role) }),
    ...(typeof step.each === "string" && { each: renamed(step.each) }),
  }));
  const edges = wires
    .filter(({ from, to }) => ids.has(from) && ids.has(to))
    .map((wire) => ({ ...wire, id: null, from: renamed(wire.from), to: renamed(wire.to) }));
  const places = copies.map((copy) => [
    renamed(copy.step.id),
    snapped({ x: copy.at.x - corner.x + spot.x, y: copy.at.y - corner.y + spot.y }),
  ]);
  return {
    ...team,
    nodes: [...team.nodes, ...nodes],
    edges: [...team.edges, ...edges],
    layout: { ...pinned(team).layout, ...Object.fromEntries(places) },
  };
}
