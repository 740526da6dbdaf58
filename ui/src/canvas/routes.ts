// Where the wires go. Each label gets a free place first; its wire then passes through it, and all others round it.
import {
  around,
  asPoint,
  type Box,
  bottom,
  centre,
  freeSpot,
  GRID,
  labelWidth,
  type Point,
  right,
  snap,
  snapped,
} from "./geometry";
import { EAST, Maze, NORTH, type Port, SOUTH, WEST } from "./maze";
import { labelOf, type Team, wireKeys } from "./team";

/** `grip` is the label, or for a wire that has none the place to drag it by. */
export type Route = { index: number; points: Point[]; text: string; grip: Box };
type Plan = {
  index: number;
  from: Box;
  to: Box;
  text: string;
  backward: boolean;
  bundles: string[];
  moved?: Point;
  label?: Box;
};

const LABEL_HEIGHT = 20;

/** A wire to the left goes under the cards, unless it leads on to a lower row. A step's loop to itself goes over it. */
const isBackward = (from: Box, to: Box) => from !== to && to.x <= from.x && to.y < bottom(from) + 2 * GRID;

function wantedSpot({ from, to, text, backward }: Plan, cards: Box[]): Point {
  if (from === to) return { x: centre(from).x, y: from.y - 2 * GRID };
  if (backward) {
    const passed = cards.filter((card) => card.x > right(to) && right(card) < from.x);
    let level = Math.max(bottom(from), bottom(to));
    for (const card of passed.sort((a, b) => a.y - b.y))
      if (card.y <= level + 5 * GRID) level = Math.max(level, bottom(card));
    return { x: (centre(from).x + centre(to).x) / 2, y: level + 2 * GRID };
  }
  const beside = 2 * GRID + labelWidth(text) / 2;
  const far = cards.some((card) => card.x > right(from) && right(card) < to.x);
  if (to.x <= from.x) return { x: centre(from).x, y: to.y - 3 * GRID };
  return { x: far ? right(from) + beside : to.x - beside, y: centre(far ? from : to).y };
}

/** A wire back passes below the shorter ones that it spans, or it would have to squeeze past their corners. */
function belowOthers(spot: Point, { from, to }: Plan, plans: Plan[]): Point {
  const beside = plans.filter((other) => other.backward && other.to.x < from.x && other.from.x > to.x);
  const levels = beside.flatMap(({ label }) => (label ? centre(label).y : []));
  let { y } = spot;
  for (const level of levels.sort((a, b) => a - b)) if (Math.abs(level - y) < 2 * GRID) y = level + 2 * GRID;
  return { ...spot, y };
}

function placeLabels(plans: Plan[], cards: Box[]) {
  const taken = [...cards];
  const span = (plan: Plan) => (plan.moved ? -1 : Math.abs(plan.from.x - plan.to.x) + (plan.backward ? 1e6 : 0));
  for (const plan of plans.filter((each) => each.text || each.moved).sort((a, b) => span(a) - span(b))) {
    const wanted = wantedSpot(plan, cards);
    const spot = snapped(plan.moved ?? (plan.backward ? belowOthers(wanted, plan, plans) : wanted));
    const width = labelWidth(plan.text);
    // With room at both ends for the wire to turn.
    const room = freeSpot(around(spot, width + 3 * GRID, LABEL_HEIGHT), taken, 7);
    plan.label = around(centre(room), width, LABEL_HEIGHT);
    taken.push(around(centre(room), width + GRID, LABEL_HEIGHT));
  }
}

function underside(card: Box, heading: number): Port[] {
  const places = Array.from({ length: card.width / GRID - 1 }, (_, index) => card.x + (index + 1) * GRID);
  return places.map((x) => ({
    x,
    y: bottom(card),
    heading,
    cost: (1.5 * Math.abs(x - centre(card).x)) / GRID,
  }));
}

function ends({ from, to, backward }: Plan): [Port[], Port[]] {
  if (backward) return [underside(from, SOUTH), underside(to, NORTH)];
  return [[{ x: right(from), y: centre(from).y, heading: EAST }], [{ x: to.x, y: centre(to).y, heading: EAST }]];
}

function middleOfLongest(points: Point[]) {
  const stretches = points.slice(1).map((end, index) => ({ start: points[index] ?? end, end }));
  const length = ({ start, end }: (typeof stretches)[number]) => Math.abs(start.x - end.x) + Math.abs(start.y - end.y);
  const { start, end } = stretches.reduce((a, b) => (length(b) > length(a) ? b : a));
  return { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 };
}

function route(plan: Plan, maze: Maze): Route {
  const { index, text, label, from, to } = plan;
  const [starts, goals] = ends(plan);
  if (!label) {
    const points = maze.find(starts, goals, plan.bundles);
    return { index, text, points, grip: around(middleOfLongest(points), 0, LABEL_HEIGHT) };
  }
  const { x, y } = centre(label);
  const heading = to.x <= from.x ? WEST : EAST;
  const reach = snap(label.width / 2) * (heading === EAST ? 1 : -1);
  const before = maze.find(starts, [{ x: x - reach, y, heading }], plan.bundles.slice(0, 1));
  const after = maze.find([{ x: x + reach, y, heading }], goals, plan.bundles.slice(1));
  return { index, text, points: [...before, ...after], grip: label };
}

export function routeWires(team: Team, cards: Map<string, Box>): Route[] {
  const keys = wireKeys(team.edges);
  const plans = team.edges.flatMap((wire, index): Plan[] => {
    const [from, to] = [cards.get(wire.from), cards.get(wire.to)];
    if (!from || !to) return [];
    const backward = isBackward(from, to);
    const bundles = backward ? [] : [`from ${wire.from}`, `to ${wire.to}`];
    return [
      { index, from, to, backward, bundles, text: labelOf(wire, team), moved: asPoint(team.layout[keys[index] ?? ""]) },
    ];
  });
  placeLabels(plans, [...cards.values()]);
  const maze = new Maze();
  for (const card of cards.values()) maze.block(card, GRID);
  for (const { label } of plans) if (label) maze.block(label, 0);
  const length = ({ from, to }: Plan) => Math.abs(from.x - to.x) + Math.abs(from.y - to.y);
  return plans
    .sort((a, b) => length(a) - length(b))
    .map((plan) => route(plan, maze))
    .sort((a, b) => a.index - b.index);
}
