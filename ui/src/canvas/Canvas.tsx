// Draws a team. It keeps nothing of its own: cards and wires are derived from the team on every change.
import "@xyflow/react/dist/style.css";
import "./canvas.css";
import { useComputedColorScheme } from "@mantine/core";
import { replaceEqualDeep } from "@tanstack/react-query";
import {
  Background,
  ConnectionLineType,
  Controls,
  type OnConnectEnd,
  type OnNodesChange,
  ReactFlow,
  SelectionMode,
  useReactFlow,
} from "@xyflow/react";
import { useEffect, useEffectEvent, useMemo, useRef } from "react";
import { useOnPhone } from "../parts/phone";
import { centre, cornersOf, GRID, type Point } from "./geometry";
import { placeCards } from "./layout";
import { type Route, routeWires } from "./routes";
import { type Mark, StepCard, type StepNode } from "./StepCard";
import { type Selection, type Team, titleOf } from "./team";
import { type WireEdge, WireLine } from "./WireLine";

export type Editing = {
  moveSteps: (places: Map<string, Point>, gesture: number) => void;
  moveWire: (index: number, to: Point | undefined, gesture: number) => void;
  connect: (from: string, to: string) => void;
  /** A wire was dropped on nothing. */
  extend: (from: string, onScreen: Point) => void;
  insert: (wire: number, onScreen: Point) => void;
};
type Picking = { picked: string[]; pick: (change: (ids: string[]) => string[]) => void };
export type Marks = { steps: Map<string, Mark>; wires: Map<number, Mark> };
type Props = {
  team: Team;
  marks: Marks;
  selection: Selection;
  onSelect: (selection: Selection) => void;
  /** With it, several steps can be selected, and steps are reported here in place of `onSelect`. */
  picking?: Picking;
  /** With it, a team step can be opened. */
  onOpen?: (step: string) => void;
  editing?: Editing;
  /** The view is fitted again when this changes. */
  fitKey?: string;
};

const NODE_TYPES = { step: StepCard };
const EDGE_TYPES = { wire: WireLine };
const MARGIN = 56;
const TOOLBOX_HEIGHT = 40;
const ZOOM = { least: 0.1, legible: 0.7, fitted: 1.1, most: 2 };

const ADD_KEYS = ["Shift", "Control", "Meta"];

/** The step or the wire that an element of the canvas belongs to. */
export function partAt(element: EventTarget | null): Selection {
  const { id, wire } =
    (element as Element | null)?.closest<HTMLElement>(".react-flow__node, [data-wire]")?.dataset ?? {};
  return wire ? { wire: Number(wire) } : id ? { step: id } : null;
}

function swallowNextClick() {
  addEventListener("click", (event) => event.stopPropagation(), { capture: true, signal: AbortSignal.timeout(0) });
}

function useDrawing(team: Team) {
  // Typing instructions must not route every wire again.
  const shape = JSON.stringify([team.nodes.map(({ id, kind }) => [id, kind]), team.edges, team.layout]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `shape` holds all of the team that matters here
  return useMemo(() => {
    const cards = placeCards(team);
    return { cards, routes: routeWires(team, cards) };
  }, [shape]);
}

/** React Flow draws again each card and wire whose object is new, so one that is as it was keeps its object. */
function useUnchanged<Part>(parts: Part[]) {
  const last = useRef(parts);
  last.current = replaceEqualDeep(last.current, parts);
  return last.current;
}

/** What each wire does with a gesture. These last as long as the routes. */
function useGestures(routes: Route[], onSelect: Props["onSelect"], editing?: Editing) {
  const latest = useRef({ onSelect, editing });
  latest.current = { onSelect, editing };
  const isEditable = Boolean(editing);
  return useMemo(
    () =>
      routes.map(({ index }) => ({
        onSelect: () => latest.current.onSelect({ wire: index }),
        ...(isEditable && {
          onInsert: (onScreen: Point) => latest.current.editing?.insert(index, onScreen),
          onMove: (to: Point | undefined, during: number) => latest.current.editing?.moveWire(index, to, during),
        }),
      })),
    [routes, isEditable],
  );
}

export function Canvas({ team, marks, selection, onSelect, picking, onOpen, editing, fitKey }: Props) {
  const { cards, routes } = useDrawing(team);
  const phone = useOnPhone();
  const { setViewport, setCenter, getZoom, flowToScreenPosition } = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const gesture = useRef(0);
  const panned = useRef(false);
  const steps = new Map(team.nodes.map((step) => [step.id, step]));

  /** React Flow's own fit knows only the cards, and would cut off a wire that passes under them. */
  function fit() {
    const corners = [...cards.values(), ...routes.map((route) => route.grip)].flatMap(cornersOf);
    const points = [...corners, ...routes.flatMap((route) => route.points)];
    if (!frame.current || !points.length) return;
    const inset = editing ? TOOLBOX_HEIGHT : 0;
    const [clientWidth, clientHeight] = [frame.current.clientWidth, frame.current.clientHeight - inset];
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, top, far, low] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    const zoom = Math.max(
      ZOOM.least,
      Math.min(ZOOM.fitted, (clientWidth - MARGIN) / (far - left), (clientHeight - MARGIN) / (low - top)),
    );
    setViewport({
      zoom,
      x: (clientWidth - (left + far) * zoom) / 2,
      y: inset + (clientHeight - (top + low) * zoom) / 2,
    });
    panned.current = false;
  }
  const fitUnlessPanned = useEffectEvent(() => panned.current || fit());
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new `fitKey` is the request
  useEffect(() => {
    panned.current = false;
    const observer = new ResizeObserver(() => fitUnlessPanned());
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [fitKey]);

  /** A phone shows the whole team too small to read or to wire. */
  function closeIn(step: string) {
    const card = cards.get(step);
    if (!card || !phone || !picking || getZoom() >= ZOOM.legible) return;
    setCenter(centre(card).x, centre(card).y, { zoom: ZOOM.legible });
    panned.current = true;
  }

  const known = useRef(cards);
  const showNewCards = useEffectEvent(() => {
    const fresh = [...cards].filter(([id]) => !known.current.has(id)).map(([, card]) => card);
    known.current = cards;
    const view = frame.current?.getBoundingClientRect();
    const inView = ({ x, y }: Point) =>
      view && x > view.left && x < view.right && y > view.top + TOOLBOX_HEIGHT && y < view.bottom;
    const corners = (fresh.length && !panned.current ? [...cards.values()] : fresh).flatMap(cornersOf);
    if (!corners.every((corner) => inView(flowToScreenPosition(corner)))) fit();
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: new cards are the occasion
  useEffect(() => showNewCards(), [cards]);

  const picked = picking?.picked ?? [selection?.step];
  const nodes = [...cards].flatMap(([id, { x, y, ...size }]): StepNode[] => {
    const step = steps.get(id);
    if (!step) return [];
    const data = { step, mark: marks.steps.get(id), onOpen: step.team && onOpen ? () => onOpen(id) : undefined };
    return [
      {
        id,
        type: "step",
        position: { x, y },
        ...size,
        measured: size,
        data,
        selected: picked.includes(id),
        ariaLabel: titleOf(step),
      },
    ];
  });
  // React Flow marks a clicked card as selected. Where no selection follows, only a new object takes that back.
  const steadyNodes = useUnchanged(nodes);
  const gestures = useGestures(routes, onSelect, editing);
  const edges = routes.flatMap((route, place): WireEdge[] => {
    const { index, text } = route;
    const wire = team.edges[index];
    if (!(wire && gestures[place])) return [];
    const data: WireEdge["data"] = {
      route,
      name: `${wire.from} to ${wire.to}${text && `, ${text}`}`,
      mark: marks.wires.get(index),
      ...gestures[place],
    };
    return [
      {
        id: String(index),
        type: "wire",
        source: wire.from,
        target: wire.to,
        data,
        selected: selection?.wire === index,
      },
    ];
  });

  const onNodesChange: OnNodesChange<StepNode> = (changes) => {
    const places = new Map<string, Point>();
    for (const change of changes) {
      if (change.type === "position" && change.position) places.set(change.id, change.position);
      if (change.type !== "select") continue;
      const { id, selected } = change;
      if (picking) picking.pick((ids) => [...ids.filter((each) => each !== id), ...(selected ? [id] : [])]);
      else if (selected) onSelect({ step: id });
    }
    if (places.size) editing?.moveSteps(places, gesture.current);
  };
  /** The whole card takes a wire, not only its handle. Let go on the handle that it left, it was only a click. */
  const onConnectEnd: OnConnectEnd = (event, { fromNode, fromHandle, toNode, isValid }) => {
    const { clientX: x, clientY: y } = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
    const under = document.elementFromPoint(x, y);
    const other = isValid ? toNode?.id : partAt(under)?.step;
    if (!fromNode || !fromHandle || (other === fromNode.id && under?.classList.contains(fromHandle.type))) return;
    // Let go on its own card, the browser adds a click, which would select the card in place of the new wire.
    if (other === fromNode.id) swallowNextClick();
    const forward = fromHandle.type === "source";
    if (other) editing?.connect(forward ? fromNode.id : other, forward ? other : fromNode.id);
    else if (forward && frame.current?.contains(under)) editing?.extend(fromNode.id, { x, y });
  };

  return (
    <div className="canvas" ref={frame} data-editable={editing ? true : undefined}>
      <ReactFlow
        aria-label="Canvas"
        nodes={picking ? steadyNodes : nodes}
        edges={useUnchanged(edges)}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        forceColorMode={useComputedColorScheme()}
        onInit={fit}
        onMove={(event) => {
          panned.current ||= Boolean(event);
        }}
        onNodesChange={onNodesChange}
        onNodeDragStart={() => gesture.current++}
        onNodeClick={(_, node) => closeIn(node.id)}
        onNodeDoubleClick={(_, node) => node.data.onOpen?.()}
        onEdgeClick={(_, edge) => edge.data?.onSelect()}
        onPaneClick={() => onSelect(null)}
        onConnectEnd={onConnectEnd}
        nodesDraggable={Boolean(editing)}
        nodesConnectable={Boolean(editing)}
        connectOnClick={false}
        edgesFocusable={false}
        elevateNodesOnSelect={false}
        elevateEdgesOnSelect={false}
        deleteKeyCode={null}
        selectionKeyCode={picking ? "Shift" : null}
        multiSelectionKeyCode={picking ? ADD_KEYS : null}
        selectionMode={SelectionMode.Partial}
        zoomOnDoubleClick={false}
        connectionLineType={ConnectionLineType.SmoothStep}
        minZoom={ZOOM.least}
        maxZoom={ZOOM.most}
        snapToGrid
        snapGrid={[GRID, GRID]}
      >
        <Background gap={GRID} />
        <Controls showInteractive={false} orientation="horizontal" onFitView={() => requestAnimationFrame(fit)} />
      </ReactFlow>
    </div>
  );
}
