// Finds orthogonal ways over the grid with A*: round cards and labels, with few bends, beside earlier wires.
import TinyQueue from "tinyqueue";
import { type Box, bottom, GRID, type Point, right } from "./geometry";

export const [EAST, SOUTH, WEST, NORTH] = [0, 1, 2, 3] as const;
/** A point, and the heading with which a wire leaves or reaches it. */
export type Port = Point & { heading: number; cost?: number };
type Trail = Port & { cost: number; estimate: number; previous?: Trail };

const DX = [GRID, 0, -GRID, 0];
const DY = [0, GRID, 0, -GRID];
const COST = { bend: 4, besideCard: 0.6, crossing: 3, onOtherWire: 12, alone: 0.02 };
const GREED = 1.15;
const MAX_TRAILS = 40_000;

const cell = (x: number, y: number) => (x / GRID) * 2 ** 16 + y / GRID;
const lane = (x: number, y: number, heading: number) => cell(x, y) * 2 + (heading % 2);

function* pointsIn(box: Box, margin: number) {
  for (let x = Math.ceil((box.x - margin) / GRID) * GRID; x <= right(box) + margin; x += GRID) {
    for (let y = Math.ceil((box.y - margin) / GRID) * GRID; y <= bottom(box) + margin; y += GRID) yield cell(x, y);
  }
}

export class Maze {
  private walls = new Set<number>();
  private verges = new Set<number>();
  /** For each stretch that wires use, the bundles that they all belong to. */
  private lanes = new Map<number, string[]>();

  block(box: Box, verge: number) {
    for (const point of pointsIn(box, 2)) this.walls.add(point);
    for (const point of pointsIn(box, verge)) this.verges.add(point);
  }

  /** Wires of one bundle, such as those that fan out of a step, may run together. */
  find(starts: Port[], goals: Port[], bundles: string[]): Point[] {
    const distance = (x: number, y: number) =>
      (GREED * Math.min(...goals.map((goal) => Math.abs(goal.x - x) + Math.abs(goal.y - y)))) / GRID;
    const queue = new TinyQueue<Trail>(
      starts.map((start) => ({ cost: 0, estimate: 0, ...start })),
      (a, b) => a.estimate - b.estimate,
    );
    const seen = new Set<number>();
    for (let trail = queue.pop(); trail && seen.size < MAX_TRAILS; trail = queue.pop()) {
      const state = cell(trail.x, trail.y) * 4 + trail.heading;
      if (seen.has(state)) continue;
      seen.add(state);
      if (trail.previous && goalAt(goals, trail)) return this.lay(trail, bundles);
      for (const turn of trail.previous ? [0, 1, 3] : [0]) {
        const heading = (trail.heading + turn) % 4;
        const next = { x: trail.x + (DX[heading] ?? 0), y: trail.y + (DY[heading] ?? 0), heading };
        const goal = goalAt(goals, next);
        if (!goal && this.walls.has(cell(next.x, next.y))) continue;
        const cost = trail.cost + 1 + (turn && COST.bend) + this.toll(next, bundles) + (goal?.cost ?? 0);
        queue.push({ ...next, cost, estimate: cost + distance(next.x, next.y), previous: trail });
      }
    }
    // Walled in, as under a card that is being dragged over another.
    const [start, goal] = [starts[0], goals[0]] as [Port, Port];
    const x = (start.x + goal.x) / 2;
    return [start, { x, y: start.y }, { x, y: goal.y }, goal];
  }

  private toll({ x, y, heading }: Port, bundles: string[]) {
    const along = this.lanes.get(lane(x, y, heading));
    const across = this.lanes.get(lane(x, y, heading + 1));
    const foreign = (others?: string[]) => others && !others.some((bundle) => bundles.includes(bundle));
    return (
      (this.verges.has(cell(x, y)) ? COST.besideCard : 0) +
      (along ? 0 : COST.alone) +
      (foreign(along) ? COST.onOtherWire : 0) +
      (foreign(across) ? COST.crossing : 0)
    );
  }

  private lay(end: Trail, bundles: string[]) {
    const points: Point[] = [];
    let onward = end.heading;
    for (let trail: Trail | undefined = end; trail; trail = trail.previous) {
      for (const heading of [trail.heading, onward]) {
        const key = lane(trail.x, trail.y, heading);
        this.lanes.set(key, this.lanes.get(key)?.filter((bundle) => bundles.includes(bundle)) ?? bundles);
      }
      if (trail === end || !trail.previous || trail.heading !== onward) points.unshift({ x: trail.x, y: trail.y });
      onward = trail.heading;
    }
    return points;
  }
}

const goalAt = (goals: Port[], { x, y, heading }: Port) =>
  goals.find((goal) => goal.x === x && goal.y === y && goal.heading === heading);
