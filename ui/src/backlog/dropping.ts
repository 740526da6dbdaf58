// How cards are dragged, and where they land.
import { PointerActivationConstraints, PointerSensor } from "@dnd-kit/dom";
import type { Column } from "./backlog";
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

/** The attributes of a lane, a tab or a card on which cards can land. */
export const dropTarget = (column: Column, ticket?: string) => ({ "data-column": column, "data-ticket": ticket });

export type Point = { x: number; y: number };

/** Asks the page, since dnd-kit's own target can stay behind a quick pointer. A card comes before its lane. */
export function spotAt({ x, y }: Point): Spot | undefined {
  const target = document.elementsFromPoint(x, y).find((each) => each.matches("[data-column]"));
  if (!(target instanceof HTMLElement)) return undefined;
  const { column, ticket } = target.dataset as Omit<Spot, "side">;
  const box = target.getBoundingClientRect();
  return { column, ticket, side: ticket && y < box.top + box.height / 2 ? "above" : "below" };
}
