// Where the cards go. Dagre ranks and orders them; a long team then wraps into rows, as text does.
import dagre from "@dagrejs/dagre";
import { asPoint, type Box, bottom, freeSpot, GRID, labelWidth, sizeOf, snap } from "./geometry";
import { labelOf, type Step, type Team, type Wire } from "./team";

const GAP = 3 * GRID;
const ROW_GAP = 8 * GRID;
const MIN_ROW_WIDTH = 1600;
const ASPECT = 1.6;

/** Without the wires that close a loop, as met on the way from the start. */
function forwardWires({ nodes, edges }: Team) {
  const open = new Set<string>();
  const ahead = new Set(nodes.map((step) => step.id));
  const forward: Wire[] = [];
  function visit(id: string) {
    if (!ahead.delete(id)) return;
    open.add(id);
    for (const wire of edges.filter((each) => each.from === id && !open.has(each.to))) {
      if (nodes.some((step) => step.id === wire.to)) forward.push(wire);
      visit(wire.to);
    }
    open.delete(id);
  }
  for (const step of [...nodes.filter((each) => each.kind === "start"), ...nodes]) visit(step.id);
  return forward;
}

type Column = { steps: { step: Step; middle: number }[]; width: number; lead: number };

function columnsOf(team: Team): Column[] {
  const forward = forwardWires(team);
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: "LR",
    align: "DL",
    nodesep: 4 * GRID,
    edgesep: 4 * GRID,
  });
  const nameOf = (id: string) => `step ${id}`;
  for (const step of team.nodes) graph.setNode(nameOf(step.id), sizeOf({ kind: "agent" }));
  for (const wire of forward) graph.setEdge(nameOf(wire.from), nameOf(wire.to), {});
  dagre.layout(graph); // it puts the first branch lowest, so y is mirrored below
  const ranks = Map.groupBy(team.nodes, (step) => graph.node(nameOf(step.id)).x as number);
  return [...ranks]
    .sort(([a], [b]) => a - b)
    .map(([, steps]) => {
      const entering = forward.filter((wire) => steps.some((step) => step.id === wire.to));
      const label = Math.max(0, ...entering.map((wire) => labelWidth(labelOf(wire, team))));
      return {
        steps: steps.map((step) => ({ step, middle: -snap(graph.node(nameOf(step.id)).y) })),
        width: Math.max(...steps.map((step) => sizeOf(step).width)),
        lead: label ? label + 4 * GRID : GAP,
      };
    });
}

export function autoLayout(team: Team, givenWidth?: number): Map<string, Box> {
  const columns = team.nodes.length ? columnsOf(team) : [];
  const length = columns.reduce((sum, column) => sum + column.lead + column.width, 0);
  const rowWidth = givenWidth ?? Math.max(MIN_ROW_WIDTH, Math.sqrt(length * 2 * ROW_GAP * ASPECT));
  const rows: [string, Box][][] = [];
  let x = 0;
  for (const { steps, width, lead } of columns) {
    if (!rows.length || (x + lead + width > rowWidth && steps.some(({ step }) => step.kind !== "end"))) {
      rows.push([]);
      x = -lead;
    }
    for (const { step, middle } of steps) {
      const size = sizeOf(step);
      rows.at(-1)?.push([step.id, { x: x + lead, y: middle - size.height / 2, ...size }]);
    }
    x += lead + width;
  }
  const cards = new Map<string, Box>();
  for (const row of rows) {
    const top = Math.max(-ROW_GAP, ...[...cards.values()].map(bottom)) + ROW_GAP;
    const shift = top - Math.min(...row.map(([, box]) => box.y));
    for (const [id, box] of row) cards.set(id, { ...box, y: box.y + shift });
  }
  return cards;
}

/** As saved, with a free place for each step that has none. */
export function placeCards(team: Team): Map<string, Box> {
  const cards = new Map<string, Box>();
  for (const step of team.nodes) {
    const saved = asPoint(team.layout[step.id]);
    if (saved) cards.set(step.id, { ...saved, ...sizeOf(step) });
  }
  if (cards.size === team.nodes.length) return cards;
  for (const [id, box] of autoLayout(team)) {
    if (!cards.has(id)) cards.set(id, freeSpot(box, [...cards.values()], 2 * GRID));
  }
  return cards;
}
