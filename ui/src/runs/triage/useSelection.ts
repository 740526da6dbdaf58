import { useRef, useState } from "react";
import type { Placed } from "./groups";

/** Only rows that are in the list count, so a bulk action never meets a run that a filter hides. */
export function useSelection(rows: Placed[]) {
  const [ids, setIds] = useState<ReadonlySet<string>>(new Set());
  const anchor = useRef<string>(undefined);
  const order = rows.map(({ run }) => run.id);
  const add = (more: string[]) => setIds(new Set([...ids, ...more]));

  function toggle(id: string, asRange = false) {
    const [from = -1, to = -1] = [order.indexOf(anchor.current ?? ""), order.indexOf(id)].sort((a, b) => a - b);
    anchor.current = id;
    if (asRange && from >= 0) add(order.slice(from, to + 1));
    else setIds(ids.symmetricDifference(new Set([id])));
  }
  return {
    has: (id: string) => ids.has(id),
    runs: rows.filter(({ run, isGone }) => ids.has(run.id) && !isGone).map(({ run }) => run),
    add,
    toggle,
    all: () => add(order),
    clear: () => setIds(new Set()),
  };
}
export type Selection = ReturnType<typeof useSelection>;
