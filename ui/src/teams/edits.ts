// Each edit copies what it does not name, so a field that the page has never heard of survives a save.
import {
  around,
  asPoint,
  type Box,
  centre,
  freeSpot,
  GRID,
  overlap,
  type Point,
  right,
  sizeOf,
  snapped,
} from "../canvas/geometry";
import { placeCards } from "../canvas/layout";
import { type Kind, type Step, type Team, type Wire, wireKeys } from "../canvas/team";
import { words } from "../parts/format";
import { without } from "../parts/values";

/** What the toolbox offers. A split is a team step with items. */
export type Piece = Kind | "split";
/**
 * Where a new step goes: on a `wire`, next `after` a step, or on a new wire `from` one. It lies exactly `at` a point,
 * or `near` one if nothing else says where.
 */
export type Spot = { wire?: number; after?: string; from?: string; at?: Point; near?: Point };

const GAP = 4 * GRID;
/** An id has up to 64 characters, a copy's number included. */
const MAX_STEM = 58;

/** Once a person arranges the canvas, no card may jump because the graph changed. */
export function pinned(team: Team): Team {
  const places = [...placeCards(team)].map(([id, { x, y }]) => [id, { x, y }]);
  return { ...team, layout: { ...team.layout, ...Object.fromEntries(places) } };
}

/** Changes or drops each wire; where it was moved to follows it. */
function mapWires(team: Team, change: (wire: Wire, index: number) => Wire | undefined): Team {
  const oldKeys = wireKeys(team.edges);
  const kept = team.edges.flatMap((old, index) => {
    const wire = change(old, index);
    return wire ? [{ wire, place: team.layout[oldKeys[index] ?? ""] }] : [];
  });
  const edges = kept.map(({ wire }) => wire);
  const places = wireKeys(edges)
    .map((key, index) => [key, kept[index]?.place])
    .filter(([, place]) => place);
  return { ...team, edges, layout: { ...without(team.layout, ...oldKeys), ...Object.fromEntries(places) } };
}

export function freshId(taken: string[], wanted: string) {
  const stem = wanted.replace(/-\d+$/, "").slice(0, MAX_STEM);
  for (let count = 2, id = wanted; ; id = `${stem}-${count++}`)
    if (!taken.some((other) => other.toLowerCase() === id.toLowerCase())) return id;
}

/** In team mode, steps of one role share an agent, which is not what a copy is for. */
export function freshRole(steps: Step[], role: string) {
  const stem = role.replace(/ \d+$/, "");
  for (let count = 2, fresh = role; ; fresh = `${stem} ${count++}`)
    if (!steps.some((step) => step.role === fresh)) return fresh;
}

/** To be written in a step. It has only the keys that the canvas and the panels need. */
export const blankTeam = () =>
  ({
    name: "Team",
    description: "",
    inputs: {},
    nodes: [
      { id: "start", kind: "start" },
      { id: "dev", kind: "agent", role: "Developer" },
      { id: "end", kind: "end" },
    ],
    edges: [
      { from: "start", to: "dev", when: [] },
      { from: "dev", to: "end", when: [] },
    ],
    layout: {},
  }) as unknown as Team;

function newStep(team: Team, piece: Piece): Step {
  const ids = team.nodes.map(({ id }) => id);
  const id = freshId(ids, piece === "agent" ? "step" : piece);
  const role = freshRole(team.nodes, words(piece));
  if (piece === "command") return { id, kind: piece, role, run: true };
  if (piece !== "team" && piece !== "split") return { id, kind: piece };
  return { id, kind: "team", role, team: blankTeam(), ...(piece === "split" && { each: [] }) } as Step;
}

/** A split with no items yet takes them from the first step that leads to it and can list some. */
function withItemsFrom(team: Team, from: string, to: string): Team {
  const [source, split] = [from, to].map((id) => team.nodes.find((step) => step.id === id));
  const canList = source?.kind === "agent" || source?.kind === "command";
  return canList && split?.each?.length === 0 ? replaceStep(team, { ...split, each: from }) : team;
}

/** The cards' places with the new one's. Right after another card, it pushes those further right out of its way. */
function placesWith(team: Team, step: Step, { at, near }: Spot, from?: string) {
  const cards = placeCards(team);
  const { width, height } = sizeOf(step);
  const before = at ? undefined : cards.get(from ?? "");
  const middle = before ? { x: right(before) + GAP + width / 2, y: centre(before).y } : (at ?? near ?? { x: 0, y: 0 });
  const box = around(middle, width, height);
  const wanted: Box = { ...box, ...snapped(box) };
  if (before && [...cards.values()].some((card) => overlap(wanted, card, 2 * GRID)))
    for (const [id, card] of cards) if (card.x > before.x) cards.set(id, { ...card, x: card.x + width + GAP });
  cards.set(step.id, freeSpot(wanted, [...cards.values()], 2 * GRID));
  return Object.fromEntries([...cards].map(([id, { x, y }]) => [id, { x, y }]));
}

export const fitsOnAWire = (piece: Piece) => piece !== "start" && piece !== "end";

/** After a step with one plain way out, the new step goes on that way. */
export function addPiece(team: Team, piece: Piece, spot: Spot): Team {
  const step = newStep(team, piece);
  const at = fitsOnAWire(piece) ? (spot.wire ?? onlyWayOut(team, spot.after)) : undefined;
  const cut = team.edges[at ?? -1];
  const leader = team.nodes.find(({ id }) => id === (cut?.from ?? spot.from ?? spot.after));
  const hasWayOut = team.edges.some(({ from }) => from === spot.after);
  const from = piece === "start" || leader?.kind === "end" || (hasWayOut && !cut) ? undefined : leader?.id;

  // A team that nobody has arranged goes on arranging itself.
  const arranges = from && !spot.at && !team.nodes.some(({ id }) => asPoint(team.layout[id]));
  const layout = arranges ? team.layout : { ...team.layout, ...placesWith(team, step, spot, from) };
  const grown = { ...team, nodes: [...team.nodes, step], layout };
  if (from === undefined) return grown;
  const led = mapWires(grown, (wire) => (wire === cut ? { ...wire, to: step.id } : wire));
  const added = cut ? { from: step.id, to: cut.to, when: [] } : { from, to: step.id, when: [] };
  const wired = withItemsFrom({ ...led, edges: [...led.edges, added] }, from, step.id);
  return withItemsFrom(wired, added.from, added.to);
}

function onlyWayOut(team: Team, id?: string) {
  const [way, ...others] = team.edges.filter(({ from }) => from === id);
  return way && !others.length && !way.when.length ? team.edges.indexOf(way) : undefined;
}

export const replaceStep = (team: Team, step: Step): Team => ({
  ...team,
  nodes: team.nodes.map((each) => (each.id === step.id ? step : each)),
});

export function renameStep(team: Team, from: string, to: string): Team {
  const renamed = (id: string) => (id === from ? to : id);
  const { edges, layout } = mapWires(team, (wire) => ({ ...wire, from: renamed(wire.from), to: renamed(wire.to) }));
  return {
    ...team,
    edges,
    nodes: team.nodes.map((step) => ({ ...step, id: renamed(step.id), ...(step.each === from && { each: to }) })),
    layout: Object.fromEntries(Object.entries(layout).map(([key, place]) => [renamed(key), place])),
  };
}

/** Where one plain way led through the step, that way is closed up. */
function removeStep(team: Team, id: string): Team {
  const out = team.edges[onlyWayOut(team, id) ?? -1];
  const [into, ...others] = team.edges.filter(({ to }) => to === id);
  const inARow = out && into && !others.length && into.from !== out.to && out.to !== id;
  const isBranch = !into?.when.length && team.edges.some((wire) => wire !== into && wire.from === into?.from);
  const rest = mapWires(team, (wire) => {
    if (inARow && !isBranch && wire === into) return { ...wire, to: out.to };
    return wire.from === id || wire.to === id ? undefined : wire;
  });
  return { ...rest, nodes: rest.nodes.filter((step) => step.id !== id), layout: without(rest.layout, id) };
}

export const removeSteps = (team: Team, ids: string[]) => (ids.length ? ids.reduce(removeStep, pinned(team)) : team);

export const moveSteps = (team: Team, places: Map<string, Point>): Team => ({
  ...team,
  layout: { ...pinned(team).layout, ...Object.fromEntries([...places].map(([id, to]) => [id, snapped(to)])) },
});

export const addWire = (team: Team, from: string, to: string): Team =>
  withItemsFrom({ ...pinned(team), edges: [...team.edges, { from, to, when: [] }] }, from, to);

export const replaceWire = (team: Team, at: number, wire: Wire) =>
  mapWires(team, (old, index) => (index === at ? wire : old));

export const removeWire = (team: Team, at: number) =>
  mapWires(pinned(team), (wire, index) => (index === at ? undefined : wire));

export function moveWire(team: Team, index: number, to: Point | undefined): Team {
  const key = wireKeys(team.edges)[index] ?? "";
  return { ...team, layout: to ? { ...pinned(team).layout, [key]: to } : without(team.layout, key) };
}

export const arrange = (team: Team): Team => ({
  ...team,
  layout: without(team.layout, ...team.nodes.map((step) => step.id), ...wireKeys(team.edges)),
});
