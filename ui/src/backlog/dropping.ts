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

export type DragMoveEvent, DragOverlay, useDragOperation } from "@dnd-kit/react";
import { Checkbox, Title, UnstyledButton, VisuallyHidden } from "@mantine/core";
import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { useRef, useState } from "react";
import { useOnPhone } from "../parts/phone";
import { same } from "../parts/values";
import { COLUMN_ORDER, COLUMNS, type Column, named, type Ticket } from "./backlog";
import { Card } from "./Card";
import type { Spot } from "./moves";
import { useDropTarget } from "./dropping";
import { useBoard } from "./useBoard";

const CARD_HEIGHT = 96;
// Keys move a card at once, with no lifting and dropping. So only pointers drag, from anywhere but a button.
const SENSORS = [
  PointerSensor.configure({
    activationConstraints: ({ pointerType }) => [
      pointerType === "touch"
        ? new PointerActivationConstraints.Delay({ value: 250, tolerance: 8 })
        : new PointerActivationConstraints.Distance({ value: 5 }),
    ],
    preventActivation: ({ target }) => target instanceof Element && Boolean(target.closest("button, input")),
  }),
];

function Lane({ column, spot }: { column: Column; spot?: Spot }) {
  const board = useBoard();
  const tickets = board.lanes[column];
  const scroller = useRef<HTMLDivElement>(null);
  const drop = useDropTarget("lane", { column });
  // Those cards are drawn wherever they are: one must outlive its drag, and the other is about to be focused.
  const needed = [useDragOperation().source?.id, board.wanted];
  const kept = needed.map((id) => tickets.findIndex((each) => each.id === id)).filter((index) => index >= 0);
  const list = useVirtualizer({
    count: tickets.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => CARD_HEIGHT,
    getItemKey: (index) => tickets[index]?.id ?? index,
    rangeExtractor: (range) => [...new Set([...defaultRangeExtractor(range), ...kept])].sort((a, b) => a - b),
    overscan: 4,
  });
  const chosen = tickets.filter(board.isSelected).length;
  const target = spot?.column === column ? (spot.ticket ?? tickets.at(-1)?.id) : undefined;
  return (
    <section
      className="lane"
      ref={drop.ref}
      aria-label={COLUMNS[column]}
      data-target={spot?.column === column || undefined}
    >
      <header className="row">
        <Title order={2} className="grow">
          {COLUMNS[column]} <span className="muted">{tickets.length}</span>
        </Title>
        {tickets.length > 0 && (
          <Checkbox
            className="on-hover"
            size="xs"
            aria-label={`Select all in ${COLUMNS[column]}`}
            checked={chosen === tickets.length}
            indeterminate={chosen > 0 && chosen < tickets.length}
            onChange={() => board.select(tickets, chosen < tickets.length)}
          />
        )}
      </header>
      <div className="lane-cards" ref={scroller}>
        <ul style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start }) => {
            const ticket = tickets[index];
            return (
              ticket && (
                <li
                  key={key}
                  ref={list.measureElement}
                  data-index={index}
                  data-drop={ticket.id === target ? spot?.side : undefined}
                  aria-posinset={index + 1}
                  aria-setsize={tickets.length}
                  style={{ top: start }}
                >
                  <Card ticket={ticket} />
                </li>
              )
            );
          })}
        </ul>
      </div>
    </section>
  );
}

function LaneTab({ column }: { column: Column }) {
  const board = useBoard();
  const drop = useDropTarget("tab", { column });
  return (
    <UnstyledButton
      ref={drop.ref}
      aria-pressed={column === board.column}
      data-target={drop.isDropTarget || undefined}
      onClick={() => board.showColumn(column)}
    >
      {COLUMNS[column]} <span className="muted">{board.lanes[column].length}</span>
    </UnstyledButton>
  );
}

export type Drag = Pick<DragMoveEvent, "operation" | "to">;

/** During a move, `position` is still where the pointer was before. */
export function spotOf({ operation: { target, position }, to = position.current }: Drag): Spot | undefined {
  const box = target?.element?.getBoundingClientRect();
  if (!(target && box)) return undefined;
  const { column, ticket } = target.data as Omit<Spot, "side">;
  return { column, ticket, side: ticket && to.y < box.top + box.height / 2 ? "above" : "below" };
}
