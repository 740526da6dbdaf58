import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import { useSearchParams } from "react-router";
import { isClosed, type Run, useSteps, useTeamOfRun, useTimeline } from "../api/runs";
import { Canvas, type Marks } from "../canvas/Canvas";
import { autoLayout } from "../canvas/layout";
import { doesWork, type Selection } from "../canvas/team";
import { doneTone, OUTCOMES, progressOf } from "./standing";

const NARROW_WIDTH = 420;

export function LiveGraph({ run, narrow }: { run: Run; narrow?: boolean }) {
  const kept = useTeamOfRun(run.id).data;
  const team = useMemo(
    () => (kept && narrow ? { ...kept, layout: Object.fromEntries(autoLayout(kept, NARROW_WIDTH)) } : kept),
    [kept, narrow],
  );
  const visits =
    useSteps(run.id)
      .data?.filter(({ undone, visit }) => !undone && visit.phase !== "blocked")
      .map(({ visit }) => visit) ?? [];
  // Only the timeline says at which end a closed run stood.
  const timeline = useTimeline(run.id, isClosed(run)).data;
  const [, setSearch] = useSearchParams();
  if (!team) return null;

  const marks: Marks = { steps: new Map(), wires: new Map() };
  const entries = Map.groupBy(visits, ({ step }) => step.id);
  const ends = team.nodes.filter(({ kind }) => kind === "end").map(({ id }) => id);
  const end = timeline?.findLast(({ step }) => ends.includes(step ?? ""))?.step;
  for (const { id, kind } of team.nodes) {
    const cycles = entries.get(id)?.at(-1)?.cycle;
    const visited = kind === "start" ? run.path.length > 0 : entries.has(id);
    const tone = kind !== "end" ? visited && doneTone(run) : id === end && run.outcome && OUTCOMES[run.outcome][1];
    const mark = progressOf(run, id, doesWork({ kind }) ? (cycles ?? 0) : 0) ?? (tone ? { tone } : undefined);
    if (mark) marks.steps.set(id, mark);
  }
  function showConsole(selection: Selection) {
    if (run.items.some(({ step }) => step === selection?.step)) return setSearch({ tab: "items" }, { replace: true });
    const agent = run.agents.find((each) => each.steps.includes(selection?.step ?? ""));
    if (agent) setSearch({ tab: "consoles", agent: agent.id }, { replace: true });
  }
  return (
    <ReactFlowProvider>
      <Canvas team={team} marks={marks} selection={null} onSelect={showConsole} />
    </ReactFlowProvider>
  );
}
