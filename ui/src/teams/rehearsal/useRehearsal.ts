import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { api, body, type Schemas, type Sent } from "../../api/client";
import { useProject, within } from "../../api/project";
import { of, type Run, type StepRecord } from "../../api/runs";
import type { Step, Team } from "../../canvas/team";
import { toFlags } from "../../parts/Pairs";
import { lightsOf } from "./lights";
import type { Outcome } from "./outcomes";

type Played = Sent<Schemas["Rehearsed"]> & { drawing: string };

/** Moving a card does not outdate a rehearsal. */
const drawingOf = (team: Team) => JSON.stringify(team, (key, value) => (key === "layout" ? undefined : value));

/** The run and its visits. They are read under the key of a run's details, so they follow it live. */
function useProgress(played?: Played) {
  const id = played?.run.id;
  const { data } = useQuery({
    queryKey: ["detail", id, "rehearsal", played?.verdict],
    queryFn: (): Promise<[Run, StepRecord[]]> =>
      Promise.all([
        body(api.GET("/api/runs/{run}", of(id ?? ""))),
        body(api.GET("/api/runs/{run}/steps", of(id ?? ""))),
      ]),
    enabled: Boolean(id),
    placeholderData: keepPreviousData,
  });
  const [live, records] = data && data[0].id === id ? data : [played?.run, []];
  // After its verdict the run is cancelled, which says nothing of the team.
  return { run: played?.verdict || live?.status === "cancelled" ? played?.run : live, records };
}

/** A rehearsal of the draft. It shows until the draft is edited, and ends when the editor is left. */
export function useRehearsal(team: Team) {
  const project = useProject();
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [runChecks, setRunChecks] = useState(false);
  const [last, setLast] = useState<Played>();
  const played = last && last.drawing === drawingOf(team) ? last : undefined;
  const { run, records } = useProgress(played);
  const underWay = useRef<{ run?: string }>(undefined);

  const dismiss = (id?: string) => void (id && api.POST("/api/runs/{run}/dismiss", of(id)));
  function stop() {
    dismiss(underWay.current?.run);
    underWay.current = undefined;
    setLast(undefined);
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: `stop` reads only a ref
  useEffect(() => stop, []);

  async function play(given: Outcome[]) {
    stop();
    const attempt: { run?: string } = {};
    underWay.current = attempt;
    const byStep = [...Map.groupBy(given, ({ step }) => step)];
    const outcomes = Object.fromEntries(byStep.map(([step, own]) => [step, own.map(({ flags }) => toFlags(flags))]));
    const begun = await body(api.POST("/api/rehearsals", { ...within(project), body: { team, outcomes, runChecks } }));
    attempt.run = begun.id;
    if (underWay.current !== attempt) return dismiss(begun.id);
    for (let now: Sent<Schemas["Rehearsed"]> = { run: begun, verdict: null }; underWay.current === attempt; ) {
      setLast({ ...now, drawing: drawingOf(team) });
      if (now.verdict) underWay.current = undefined;
      else now = await body(api.POST("/api/rehearsals/{run}", of(begun.id)));
    }
  }

  return {
    outcomes,
    setOutcomes,
    runChecks,
    setRunChecks,
    play,
    stop,
    run,
    verdict: played?.verdict,
    marksIn: (trail: Step[], shown: Team) => run && lightsOf(trail, shown, run, records),
  };
}
export type Rehearsing = ReturnType<typeof useRehearsal>;
