// The board's columns. A phone shows one at a time.
import { Accessibility } from "@dnd-kit/dom";
import { DragDropProvider, DragOverlay, useDragOperation } from "@dnd-kit/react";
import { Checkbox, Title, UnstyledButton, VisuallyHidden } from "@mantine/core";
import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { useRef, useState } from "react";
import { useOnPhone } from "../parts/phone";
import { same } from "../parts/values";
import { COLUMN_ORDER, COLUMNS, type Column, named, type Ticket } from "./backlog";
import { Card } from "./Card";
import { dropTarget, type Point, SENSORS, spotAt } from "./dropping";
import type { Spot } from "./moves";
import { useBoard } from "./useBoard";

const CARD_HEIGHT = 96;

function Lane({ column, spot }: { column: Column; spot?: Spot }) {
  const board = useBoard();
  const tickets = board.lanes[column];
  const scroller = useRef<HTMLDivElement>(null);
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
      {...dropTarget(column)}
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

function LaneTab({ column, spot }: { column: Column; spot?: Spot }) {
  const board = useBoard();
  return (
    <UnstyledButton
      {...dropTarget(column)}
      aria-pressed={column === board.column}
      data-target={spot?.column === column || undefined}
      onClick={() => board.showColumn(column)}
    >
      {COLUMNS[column]} <span className="muted">{board.lanes[column].length}</span>
    </UnstyledButton>
  );
}

export function Lanes() {
  const board = useBoard();
  const onPhone = useOnPhone();
  const [spot, setSpot] = useState<Spot>();
  const carried = (data: object) => board.movingWith((data as { ticket: Ticket }).ticket);
  const pointer = useRef<Point>(undefined);
  function aim(at: Point | undefined) {
    pointer.current = at;
    const next = at && spotAt(at);
    setSpot((last) => (same(next, last) ? last : next));
  }
  return (
    <DragDropProvider
      sensors={SENSORS}
      plugins={(plugins) => plugins.filter((plugin) => plugin !== Accessibility)}
      onDragMove={({ to }) => aim(to ?? pointer.current)}
      onDragEnd={({ operation, canceled }) => {
        const end = pointer.current && spotAt(pointer.current);
        if (end && operation.source && !canceled) board.move(carried(operation.source.data), end);
        aim(undefined);
      }}
    >
      {onPhone && (
        <nav className="lane-tabs" aria-label="Columns">
          {COLUMN_ORDER.map((column) => (
            <LaneTab key={column} column={column} spot={spot} />
          ))}
        </nav>
      )}
      <div
        className="lanes"
        data-selecting={board.selected.length > 0 || undefined}
        onScrollCapture={() => aim(pointer.current)}
      >
        {(onPhone ? [board.column] : COLUMN_ORDER).map((column) => (
          <Lane key={column} column={column} spot={spot} />
        ))}
      </div>
      <DragOverlay dropAnimation={null}>
        {({ data }) => {
          const tickets = carried(data);
          return (
            <div className="box ticket-carried clip">{tickets.length > 1 ? named(tickets) : tickets[0]?.title}</div>
          );
        }}
      </DragOverlay>
      <p className="text muted desk-only board-keys" id="board-keys">
        Arrow keys go from card to card. Shift with an arrow moves one, and X selects it.
      </p>
      <VisuallyHidden aria-live="polite">{board.announcement}</VisuallyHidden>
    </DragDropProvider>
  );
}
