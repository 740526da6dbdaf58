import { BaseEdge, type Edge, EdgeLabelRenderer, type EdgeProps, useReactFlow } from "@xyflow/react";
import { Plus } from "lucide-react";
import { type KeyboardEvent, type PointerEvent, useRef } from "react";
import { centre, GRID, type Point, snapped } from "./geometry";
import type { Route } from "./routes";
import type { Mark } from "./StepCard";

export type WireEdge = Edge<
  {
    route: Route;
    name: string;
    mark?: Mark;
    onSelect: () => void;
    onInsert?: (onScreen: Point) => void;
    /** With no point, the wire goes back to its own way. One gesture is one step to undo. */
    onMove?: (to: Point | undefined, gesture: number) => void;
  },
  "wire"
>;

const RADIUS = 7;
const DRAG_PIXELS = 4;
const ARROWS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

const towards = (from: Point, to: Point) =>
  `${from.x + Math.sign(to.x - from.x) * RADIUS} ${from.y + Math.sign(to.y - from.y) * RADIUS}`;

function rounded(points: Point[]) {
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
      return `L${towards(point, before)}Q${point.x} ${point.y} ${towards(point, after)}`;
    })
    .join("");
}

function Arrow({ points }: { points: Point[] }) {
  const [before, tip] = points.slice(-2) as [Point, Point];
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return <polygon points="0,0 -9,-4.5 -9,4.5" transform={`translate(${tip.x} ${tip.y}) rotate(${angle})`} />;
}

function Grip({
  route,
  name,
  mark,
  onSelect,
  onMove,
  selected,
}: NonNullable<WireEdge["data"]> & { selected?: boolean }) {
  const { getZoom } = useReactFlow();
  const drag = useRef<{ pointer: Point; origin: Point; gesture: number; begun?: boolean }>(null);
  const middle = centre(route.grip);

  function grab(event: PointerEvent) {
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { pointer: { x: event.clientX, y: event.clientY }, origin: middle, gesture: event.timeStamp };
  }
  function pull(event: PointerEvent) {
    if (!drag.current) return;
    const { pointer, origin, gesture } = drag.current;
    const [dx, dy] = [event.clientX - pointer.x, event.clientY - pointer.y];
    drag.current.begun ||= Math.hypot(dx, dy) > DRAG_PIXELS;
    if (drag.current.begun) onMove?.(snapped({ x: origin.x + dx / getZoom(), y: origin.y + dy / getZoom() }), gesture);
  }
  function nudge(event: KeyboardEvent) {
    const way = ARROWS[event.key];
    if (way) onMove?.(snapped({ x: middle.x + way.x * GRID, y: middle.y + way.y * GRID }), 0);
  }

  return (
    <button
      type="button"
      className={`${route.text ? "wire-label" : "wire-grip"} nodrag nopan`}
      style={{ left: middle.x, top: middle.y, maxWidth: route.text ? route.grip.width : undefined }}
      aria-label={name}
      aria-pressed={selected}
      title={mark?.note ?? name}
      data-wire={route.index}
      data-tone={mark?.tone}
      onClick={(event) => {
        event.stopPropagation();
        onSelect();
      }}
      onDoubleClick={(event) => onMove?.(undefined, event.timeStamp)}
      onPointerDown={grab}
      onPointerMove={pull}
      onLostPointerCapture={() => {
        drag.current = null;
      }}
      onKeyDown={nudge}
    >
      {route.text}
    </button>
  );
}

function InsertButton({ route: { grip }, onInsert }: { route: Route; onInsert: (onScreen: Point) => void }) {
  return (
    <button
      type="button"
      className="wire-insert nodrag nopan"
      style={{ left: centre(grip).x, top: grip.y - GRID + 2 }}
      aria-label="Insert a step"
      title="Insert a step"
      onClick={(event) => {
        event.stopPropagation();
        const { left, bottom } = event.currentTarget.getBoundingClientRect();
        onInsert({ x: left, y: bottom });
      }}
    >
      <Plus />
    </button>
  );
}

export function WireLine({ data, selected }: EdgeProps<WireEdge>) {
  if (!data) return null;
  const { route, mark, onMove, onInsert } = data;
  return (
    <g className="wire" data-wire={route.index} data-tone={mark?.tone} data-selected={selected || undefined}>
      <BaseEdge path={rounded(route.points)} interactionWidth={14} />
      <Arrow points={route.points} />
      {(route.text || onMove) && (
        <EdgeLabelRenderer>
          <Grip {...data} selected={selected} />
          {selected && onInsert && <InsertButton route={route} onInsert={onInsert} />}
        </EdgeLabelRenderer>
      )}
    </g>
  );
}
