import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { api, body, cache, type Schemas, type Sent } from "./client";

export type Run = Sent<Schemas["RunDetail"]>;
export type Entry = Sent<Schemas["NumberedEntry"]>;
export type StepRecord = Sent<Schemas["StepRecord"]>;
export type Item = Sent<Schemas["ItemRecord"]>;
export type Stall = Run["stalls"][number];
export type Question = Run["questions"][number];

const ENTRIES_PER_PAGE = 1000;

export const isClosed = (run: Run) => run.status === "finished" || run.status === "cancelled";
/** What the visit itself reported, among all that it hands on. */
export const ownSource = ({ outgoing, id }: StepRecord["visit"]) => outgoing?.sources.find(({ visit }) => visit === id);
export const of = (run: string) => ({ params: { path: { run } } });

export function useRuns(query: {
  project?: string;
  team?: string;
  search?: string;
  dismissed: boolean;
  limit: number;
}) {
  return useQuery({
    queryKey: ["runs", query],
    queryFn: () => body(api.GET("/api/runs", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export const useInbox = () => useQuery({ queryKey: ["inbox"], queryFn: () => body(api.GET("/api/inbox")) });

const runOf = (run: string) =>
  queryOptions({ queryKey: ["run", run], queryFn: () => body(api.GET("/api/runs/{run}", of(run))) });

export const useRun = (run: string) => useQuery(runOf(run));

/** As the page last heard of it, if it has and the run is `wanted`. Nothing is asked of the service. */
export function useKnownRun(run: string, wanted = true) {
  const { data } = useQuery({ ...runOf(run), enabled: false });
  return wanted ? data : undefined;
}

/** Something of a run that is read again whenever the run changes. */
export function useDetail<T>(run: string, key: unknown[], read: () => Promise<T>, enabled = true) {
  return useQuery({ queryKey: ["detail", run, ...key], queryFn: read, enabled });
}

/** A long run has thousands, so only those that have changed are read again. */
export function stepsOf(run: string) {
  const queryKey = ["detail", run, "steps"];
  async function readChanges() {
    const known = cache.getQueryData<Sent<Schemas["StepChanges"]>>(queryKey);
    const query = { after: known?.after, version: known?.version };
    const news = await body(api.GET("/api/runs/{run}/step-changes", { params: { path: { run }, query } }));
    if (news.version !== known?.version) return news;
    if (!news.steps.length) return known;
    const byId = new Map([...known.steps, ...news.steps].map((record) => [record.visit.id, record]));
    return { ...news, steps: [...byId.values()].sort((a, b) => a.visit.id - b.visit.id) };
  }
  return queryOptions({ queryKey, queryFn: readChanges });
}

export const useSteps = (run: string) => useQuery({ ...stepsOf(run), select: ({ steps }) => steps });

export const useItems = (run: string) =>
  useDetail(run, ["items"], () => body(api.GET("/api/runs/{run}/items", of(run))));

export const useTeamOfRun = (run: string) =>
  useDetail(run, ["team"], () => body(api.GET("/api/runs/{run}/team", of(run))));

export function useTimeline(run: string, enabled = true) {
  async function readOn() {
    const entries = [...(cache.getQueryData<Entry[]>(["detail", run, "timeline"]) ?? [])];
    for (;;) {
      const query = { after: entries.at(-1)?.id ?? 0 };
      const page = await body(api.GET("/api/runs/{run}/timeline", { params: { path: { run }, query } }));
      entries.push(...page);
      if (page.length < ENTRIES_PER_PAGE) return entries;
    }
  }
  return useDetail(run, ["timeline"], readOn, enabled);
}

export const control = (run: string, action: Schemas["Action"], fields: Schemas["ControlRequest"] = {}) =>
  body(api.POST("/api/runs/{run}/{action}", { params: { path: { run, action } }, body: fields }));

export const addCycles = (run: string, count: number) =>
  body(api.POST("/api/runs/{run}/add-cycles", { ...of(run), body: { count } }));

export const mergeRun = (run: string, request: Schemas["MergeRequest"] = {}) =>
  body(api.POST("/api/runs/{run}/merge", { ...of(run), body: request }));

export const dismissRun = (run: string) => body(api.POST("/api/runs/{run}/dismiss", of(run)));
