// Keeps the cache current from the service's one WebSocket.
import { useEffect, useState } from "react";
import { cache, socketUrl } from "./client";
import type { Run } from "./runs";

type Update = { runs: Run[]; inbox: string[]; everything: boolean };
export type Link = { state: "live" } | { state: "stale" | "logged-out"; since: Date };

const SILENCE_MS = 25_000;
const RETRY_MS = 1000;
const DETAILS_MS = 250;
/** A large board or a long run must not keep the service busy with being read again. */
const REST_PER_READ = 4;
const LONGEST_REST_MS = 5000;

/** One read at a time, and one more after it if anything changed meanwhile. */
const rereads = new Map<string, boolean>();
async function reread(...queryKey: string[]) {
  const name = queryKey.join();
  const busy = rereads.has(name);
  rereads.set(name, true);
  if (busy) return;
  while (rereads.get(name)) {
    rereads.set(name, false);
    // A first read that is under way is joined, not restarted, and may predate the change.
    if (cache.isFetching({ queryKey })) rereads.set(name, true);
    const began = performance.now();
    await cache.invalidateQueries({ queryKey }, { cancelRefetch: false });
    const rest = Math.min(REST_PER_READ * (performance.now() - began), LONGEST_REST_MS);
    await new Promise((done) => setTimeout(done, Math.max(DETAILS_MS, rest)));
  }
  rereads.delete(name);
}

function take(run: Run, needsPerson: boolean) {
  const replace = (runs: Run[]) => runs.map((each) => (each.id === run.id ? run : each));
  const holds = (runs?: Run[]) => runs?.some((each) => each.id === run.id);
  for (const queryKey of [["run", run.id], ["runs"], ["inbox"]]) {
    if (cache.isFetching({ queryKey })) reread(...queryKey);
  }
  const wasInInbox = holds(cache.getQueryData(["inbox"]));
  cache.setQueryData(["run", run.id], run);
  cache.setQueryData<Run[]>(["inbox"], (runs) => {
    if (!needsPerson) return runs?.filter((each) => each.id !== run.id);
    return runs && (holds(runs) ? replace(runs) : [run, ...runs]);
  });
  cache.setQueriesData<Run[]>({ queryKey: ["runs"] }, (runs) => runs && replace(runs));
  // Only the service knows which listings a new or a dismissed run belongs in.
  const listings = cache.getQueriesData<Run[]>({ queryKey: ["runs"], type: "active" });
  if (!run.moving || !listings.every(([, runs]) => holds(runs))) reread("runs");
  reread("detail", run.id);
  if (run.ticket) reread("tickets");
  if (needsPerson || wasInInbox || run.stalled) reread("notices");
}

function follow(report: (state: Link["state"]) => void) {
  let socket: WebSocket;
  let timer: number;

  function drop() {
    clearTimeout(timer);
    socket.onmessage = socket.onclose = null;
    socket.close();
  }
  function lose() {
    drop();
    report("stale");
    timer = window.setTimeout(connect, RETRY_MS);
    // A refused WebSocket does not say why.
    fetch("/api/status", { signal: AbortSignal.timeout(RETRY_MS) }).then(
      (response) => response.status === 401 && report("logged-out"),
      () => {},
    );
  }
  function expectNews() {
    clearTimeout(timer);
    timer = window.setTimeout(lose, SILENCE_MS);
  }
  function connect() {
    socket = new WebSocket(socketUrl("/api/live"));
    socket.onclose = lose;
    socket.onmessage = ({ data }) => {
      const update: Update = JSON.parse(data);
      expectNews();
      report("live");
      if (update.everything) cache.invalidateQueries();
      for (const run of update.runs) take(run, update.inbox.includes(run.id));
    };
    expectNews();
  }
  connect();
  return drop;
}

export function useLive(): Link {
  const [link, setLink] = useState<Link>({ state: "live" });
  useEffect(
    () =>
      follow((state) =>
        setLink((last) => {
          if (state === last.state || (state === "stale" && last.state === "logged-out")) return last;
          return state === "live" ? { state } : { state, since: new Date() };
        }),
      ),
    [],
  );
  return link;
}
