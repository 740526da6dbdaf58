import { useRef } from "react";
import { inOrder, type Placed } from "./groups";

/**
 * The rows to show. While `isHeld`, none comes, goes or moves. Otherwise the one at the cursor keeps its group,
 * so that a key pressed twice meets the same run twice, and never the next.
 */
export function useSteadyRows(placed: Placed[], isHeld: boolean, cursor?: string) {
  const shown = useRef<Placed[]>([]);
  const current = new Map(placed.map((each) => [each.run.id, each]));
  function inPlace({ run, group }: Placed): Placed {
    const now = current.get(run.id);
    return { run: now?.run ?? run, group, hasLeft: now?.group !== group, isGone: !now };
  }
  if (isHeld && shown.current.length) {
    shown.current = shown.current.map(inPlace);
  } else {
    const pinned = shown.current.filter(({ run }) => run.id === cursor).map(inPlace);
    const others = pinned.length ? placed.filter(({ run }) => run.id !== cursor) : placed;
    shown.current = [...others, ...pinned].sort(inOrder);
  }
  return shown.current;
}
