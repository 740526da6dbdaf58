// A long list at a glance: one square for each item, and what the merge queue is doing.
import { GitMerge } from "lucide-react";
import type { Item, Run } from "../../api/runs";
import { toneOf, wordFor } from "./statuses";

/** The list below says the same to those who cannot see it. */
export function ItemMap({ run, items, onPick }: { run: Run; items: Item[]; onPick: (item: Item) => void }) {
  return (
    <div className="item-map" aria-hidden>
      {items.map((item) => (
        <button
          type="button"
          tabIndex={-1}
          key={item.id}
          title={`${item.id}: ${wordFor(item.status)}`}
          data-tone={toneOf(run, item.status)}
          data-state={item.status}
          onClick={() => onPick(item)}
        />
      ))}
    </div>
  );
}

const MOVES = { combine: "Merging", verify: "Checking", land: "Landing" };

export const inQueueNote = ({ inQueue }: Item) =>
  inQueue &&
  (inQueue.move ? `${MOVES[inQueue.move]} in the merge queue` : `Number ${inQueue.place} in the merge queue`);

const NAMED = 3;

function named(items: Item[]) {
  const ids = items.slice(0, NAMED).map(({ id }) => id);
  return `${items.length}: ${ids.join(", ")}${items.length > NAMED ? ", …" : ""}`;
}

export function MergeQueue({ items }: { items: Item[] }) {
  const queue = items
    .filter(({ inQueue }) => inQueue)
    .sort((a, b) => (a.inQueue?.place ?? 0) - (b.inQueue?.place ?? 0));
  const tried = queue.filter(({ inQueue }) => inQueue?.move);
  const waiting = queue.filter(({ inQueue }) => !inQueue?.move);
  const move = tried[0]?.inQueue?.move;
  return (
    <section className="row merge-queue" aria-label="Merge queue">
      <GitMerge className="muted" />
      <b className="fixed">Merge queue</b>
      {move && (
        <span className="clip toned" data-tone="accent">
          {MOVES[move]} {named(tried)}
        </span>
      )}
      {waiting.length > 0 && <span className="clip muted">Next {named(waiting)}</span>}
      {!queue.length && <span className="muted">Empty</span>}
    </section>
  );
}
