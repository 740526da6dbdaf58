import { doesWork, type Step } from "./team";

export type Point = { x: number; y: number };
export type Box = Point & { width: number; height: number };

/** Cards, labels and wires all lie on this grid. */
export const GRID = 16;
const CHARACTER_WIDTH = 6.7;
const MAX_LABEL_WIDTH = 256;

export const snap = (length: number) => Math.round(length / GRID) * GRID;
export const snapped = ({ x, y }: Point) => ({ x: snap(x), y: snap(y) });
export const right = (box: Box) => box.x + box.width;
export const bottom = (box: Box) => box.y + box.height;
export const cornersOf = (box: Box): Point[] => [box, { x: right(box), y: bottom(box) }];
export const centre = (box: Box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
export const around = ({ x, y }: Point, width: number, height: number) => ({
  x: x - width / 2,
  y: y - height / 2,
  width,
  height,
});

export const overlap = (a: Box, b: Box, margin = 0) =>
  a.x < right(b) + margin && b.x < right(a) + margin && a.y < bottom(b) + margin && b.y < bottom(a) + margin;

export const sizeOf = (step: Pick<Step, "kind">) =>
  doesWork(step) ? { width: 176, height: 64 } : { width: 64, height: 32 };

/** An even number of cells, so that the middle and both ends lie on the grid. */
export const labelWidth = (text: string) =>
  text ? Math.min(MAX_LABEL_WIDTH, Math.ceil((text.length * CHARACTER_WIDTH + 14) / (2 * GRID)) * 2 * GRID) : 0;

/** The nearest place where the box touches none of the others. It looks up and down before it looks sideways. */
export function freeSpot(box: Box, others: Box[], margin: number): Box {
  for (let distance = 0; ; distance++) {
    for (let across = 0; across * 2 <= distance; across++) {
      const down = distance - across * 2;
      for (const [dx, dy] of [
        [-across, down],
        [across, down],
        [-across, -down],
        [across, -down],
      ] as const) {
        const moved = { ...box, x: box.x + dx * GRID, y: box.y + dy * GRID };
        if (!others.some((other) => overlap(moved, other, margin))) return moved;
      }
    }
  }
}

/** `layout` is a person's to write, so it may hold anything. */
export function asPoint(value: unknown): Point | undefined {
  const { x, y } = (value ?? {}) as Partial<Point>;
  const usable = (each: unknown): each is number => typeof each === "number" && Math.abs(each) < 200_000;
  return usable(x) && usable(y) ? snapped({ x, y }) : undefined;
}
