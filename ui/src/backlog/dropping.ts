// How cards are dragged, and where they land.
import { pointerIntersection } from "@dnd-kit/collision";
import { PointerActivationConstraints, PointerSensor } from "@dnd-kit/dom";
import { type DragMoveEvent, useDroppable } from "@dnd-kit/react";
import type { Spot } from "./moves";

// Keys move a card at once, with no lifting and dropping. So only pointers drag, from anywhere but a button.
export const SENSORS = [
  PointerSensor.configure({
    activationConstraints: ({ pointerType }) => [
      pointerType === "touch"
        ? new PointerActivationConstraints.Delay({ value: 250, tolerance: 8 })
        : new PointerActivationConstraints.Distance({ value: 5 }),
    ],
    preventActivation: ({ target }) => target instanceof Element && Boolean(target.closest("button, input")),
  }),
];

/** A card lies on its lane, and is the better target of the two. */
const PRIORITIES = { lane: 1, card: 2, tab: 3 };

export const useDropTarget = (kind: keyof typeof PRIORITIES, data: Omit<Spot, "side">) =>
  useDroppable({
    id: `${kind} ${data.ticket ?? data.column}`,
    data,
    collisionDetector: pointerIntersection,
    collisionPriority: PRIORITIES[kind],
  });

export type Drag = Pick<DragMoveEvent, "operation" | "to">;

/** During a move, `position` is still where the pointer was before. */
export function spotOf({ operation: { target, position }, to = position.current }: Drag): Spot | undefined {
  const box = target?.element?.getBoundingClientRect();
  if (!(target && box)) return undefined;
  const { column, ticket } = target.data as Omit<Spot, "side">;
  return { column, ticket, side: ticket && to.y < box.top + box.height / 2 ? "above" : "below" };
}
