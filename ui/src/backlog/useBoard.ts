// What the board shows, and what is selected and in focus on it.
import { createContext, use, useDeferredValue, useMemo, useRef, useState } from "react";
import { useSearchParams } from "react-router";
import { COLUMN_ORDER, COLUMNS, type Column, named, type Ticket } from "./backlog";
import { lanesOf, type Spot, useMove } from "./moves";
import { sourceName } from "./SourceLink";

const MOST_TELLING_FIRST: Column[] = ["doing", "review", "todo", "backlog", "done"];

function matching(all: Ticket[], search: string) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return all;
  return all.filter(({ id, title, description, team, agent, source }) => {
    const text = [title, description, team, agent, source && sourceName(source)].join("\n").toLowerCase();
    return words.every((word) => word.replace(/^#/, "") === id || text.includes(word));
  });
}

/** Kept in the address, so that it is still there on the way back from a ticket. */
function useRemembered(name: string) {
  const [, setParams] = useSearchParams();
  const [value, setValue] = useState(() => new URLSearchParams(location.search).get(name) ?? "");
  function change(next: string) {
    const params = new URLSearchParams(location.search);
    if (next) params.set(name, next);
    else params.delete(name);
    setValue(next);
    setParams(params, { replace: true });
  }
  return [value, change] as const;
}

export function useBoardState(project: string, all: Ticket[]) {
  const [search, setSearch] = useRemembered("search");
  const [tab, showColumn] = useRemembered("column");
  const sought = useDeferredValue(search);
  const lanes = useMemo(() => lanesOf(matching(all, sought)), [all, sought]);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const lastTicked = useRef<string>(undefined);
  const [wanted, goTo] = useState<string>();
  const [announcement, announce] = useState("");
  const send = useMove(project);
  // What a search hides is not acted on.
  const selected = COLUMN_ORDER.flatMap((column) => lanes[column].filter(({ id }) => ticked.has(id)));

  function select(tickets: Ticket[], on: boolean) {
    const next = new Set(ticked);
    for (const { id } of tickets) next[on ? "add" : "delete"](id);
    setTicked(next);
  }
  return {
    project,
    lanes,
    search,
    setSearch,
    /** The one that a phone shows. */
    column:
      COLUMN_ORDER.find((each) => each === tab) ?? MOST_TELLING_FIRST.find((each) => lanes[each].length) ?? "todo",
    showColumn,
    selected,
    isSelected: ({ id }: Ticket) => ticked.has(id),
    select,
    selectNone: () => setTicked(new Set()),
    /** With `range`, also those between it and the one ticked before. */
    toggle(ticket: Ticket, range: boolean) {
      const lane = lanes[ticket.column];
      const [from, to] = [range ? lane.findIndex(({ id }) => id === lastTicked.current) : -1, lane.indexOf(ticket)];
      select(from < 0 ? [ticket] : lane.slice(Math.min(from, to), Math.max(from, to) + 1), !ticked.has(ticket.id));
      lastTicked.current = ticket.id;
    },
    /** A selected ticket takes the other selected ones along. */
    movingWith: (ticket: Ticket) => (ticked.has(ticket.id) ? selected : [ticket]),
    move(tickets: Ticket[], spot: Spot) {
      send(tickets, spot);
      announce(
        `Moved ${named(tickets)} ${spot.ticket ? `${spot.side} ticket ${spot.ticket} in` : "to"} ${COLUMNS[spot.column]}.`,
      );
    },
    announcement,
    /** The ticket whose card is to be scrolled to and focused. */
    wanted,
    goTo,
  };
}

export type Board = ReturnType<typeof useBoardState>;

export const BoardContext = createContext<Board | null>(null);

export function useBoard() {
  const board = use(BoardContext);
  if (!board) throw new Error("A part of the board is shown outside it.");
  return board;
}
