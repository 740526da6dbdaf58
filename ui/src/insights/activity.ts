import { useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { of, type Run } from "../api/runs";

const LOOK_MS = 1000;

/** Nothing announces a change to it, so it is asked for while the run moves and the page is in view. */
export function useActivity(run: Run) {
  const enabled = run.moving && !run.unreachable;
  const { data } = useQuery({
    queryKey: ["activity", run.id],
    queryFn: () => body(api.GET("/api/runs/{run}/activity", of(run.id))),
    refetchInterval: LOOK_MS,
    staleTime: LOOK_MS,
    gcTime: LOOK_MS,
    enabled,
  });
  return enabled ? data : undefined;
}
