// Each edit copies what it does not name, so a field that the page has never heard of survives a save.
import { around, freeSpot, GRID, type Point, sizeOf, snapped } from "../canvas/geometry";
import { placeCards } from "../canvas/layout";
import { type Kind, type Step, type Team, type Wire, wireKeys } from "../canvas/team";
import { without } from "../parts/values";

/** Once a person arranges the canvas, no card may jump because the graph changed. */
function pinned(team: Team): Team {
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

export function freshId(team: Team, kind: Kind) {
  const stem = kind === "agent" ? "step" : kind;
  for (let count = 1; ; count++) {
    const id = count > 1 ? `${stem}-${count}` : stem;
    if (!team.nodes.some((step) => step.id === id)) return id;
  }
}

export function addStep(team: Team, step: Step, at: Point): Team {
  const { width, height } = sizeOf(step);
  const wanted = around(snapped(at), width, height);
  const { x, y } = freeSpot(wanted, [...placeCards(team).values()], 2 * GRID);
  return { ...team, nodes: [...team.nodes, step], layout: { ...pinned(team).layout, [step.id]: { x, y } } };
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

export function removeStep(team: Team, id: string): Team {
  const rest = mapWires(pinned(team), (wire) => (wire.from === id || wire.to === id ? undefined : wire));
  return { ...rest, nodes: rest.nodes.filter((step) => step.id !== id), layout: without(rest.layout, id) };
}

export const moveStep = (team: Team, id: string, to: Point): Team => ({
  ...team,
  layout: { ...pinned(team).layout, [id]: snapped(to) },
});

export const addWire = (team: Team, from: string, to: string): Team => ({
  ...pinned(team),
  edges: [...team.edges, { from, to, when: [] }],
});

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
