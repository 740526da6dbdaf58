// Where tickets go when they are dropped or moved by key.
import { useMutation } from "@tanstack/react-query";
import { api, body, cache } from "../api/client";
import { COLUMN_ORDER, type Column, type Ticket } from "./backlog";

export type Lanes = Record<Column, Ticket[]>;
/** As it looks on the board: above or below a card, or else at the lane's top or bottom. */
export type Spot = { column: Column; side: "above" | "below"; ticket?: string };

/** Done shows its latest first. */
const isReversed = (column: Column) => column === "done";

export function lanesOf(tickets: Ticket[]) {
  const lanes = COLUMN_ORDER.map((column) => {
    const own = tickets.filter((ticket) => ticket.column === column);
    return [column, isReversed(column) ? own.reverse() : own];
  });
  return Object.fromEntries(lanes) as Lanes;
}

function moveTo(tickets: Ticket[], { column, side, ticket }: Spot) {
  const isEarlier = (side === "above") !== isReversed(column);
  const place = ticket ? { [isEarlier ? "before" : "after"]: ticket } : { first: isEarlier };
  const ids = tickets.map(({ id }) => id);
  return { tickets: isReversed(column) ? ids.reverse() : ids, column, ...place } as Move;
}

type Move = { tickets: string[]; column: Column; before?: string; after?: string; first?: boolean };

function applied(all: Ticket[], { tickets, column, before, after, first }: Move) {
  const moving = new Map(all.map((ticket) => [ticket.id, ticket]));
  const moved = tickets.flatMap((id) => moving.get(id) ?? []).map((ticket) => ({ ...ticket, column }));
  const ids = new Set(tickets);
  const rest = all.filter(({ id }) => !ids.has(id));
  const neighbour = rest.findIndex(({ id }) => id === (before ?? after));
  return rest.toSpliced(neighbour >= 0 ? neighbour + (after ? 1 : 0) : first ? 0 : rest.length, 0, ...moved);
}

/** A move shows at once. Several reach the service in the order in which they were made. */
export function useMove(project: string) {
  const queryKey = ["tickets", project];
  const moving = useMutation({
    scope: { id: "moving tickets" },
    mutationFn: (move: Move) => body(api.POST("/api/tickets/move", { body: move })),
    // The service announces a move that it has made, which has the board read again.
    onError: () => void cache.invalidateQueries({ queryKey }),
  });
  return (tickets: Ticket[], spot: Spot) => {
    if (tickets.some(({ id }) => id === spot.ticket)) return;
    const move = moveTo(tickets, spot);
    cache.cancelQueries({ queryKey, exact: true }, { revert: false });
    cache.setQueryData<Ticket[]>(queryKey, (all) => all && applied(all, move));
    moving.mutate(move);
  };
}

/** The next spot in an arrow key's direction, passing over the cards that move along. */
export function spotToward(key: string, from: Ticket, lanes: Lanes, moving: Ticket[]): Spot | undefined {
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (sideways) {
    const column = COLUMN_ORDER[COLUMN_ORDER.indexOf(from.column) + sideways];
    return column && { column, side: "above" };
  }
  const lane = lanes[from.column].filter((each) => each === from || !moving.includes(each));
  const neighbour = lane[lane.indexOf(from) + (key === "ArrowUp" ? -1 : 1)];
  return neighbour && { column: from.column, side: key === "ArrowUp" ? "above" : "below", ticket: neighbour.id };
}

/** The card that an arrow key goes to. */
export function cardToward(key: string, from: Ticket, lanes: Lanes) {
  const [row, place] = [lanes[from.column].indexOf(from), COLUMN_ORDER.indexOf(from.column)];
  if (key === "ArrowUp" || key === "ArrowDown") return lanes[from.column][row + (key === "ArrowUp" ? -1 : 1)];
  const columns = key === "ArrowLeft" ? COLUMN_ORDER.slice(0, place).reverse() : COLUMN_ORDER.slice(place + 1);
  const lane = columns.map((column) => lanes[column]).find((each) => each.length);
  return lane?.[row] ?? lane?.at(-1);
}
