import { NativeSelect, SegmentedControl } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas, type Sent } from "../api/client";
import { useProject } from "../api/project";
import { Empty, Loaded, Screen } from "../parts/basics";
import { compact, counted, duration, words } from "../parts/format";
import { Comparison, percent } from "./Comparison";
import { Charts } from "./charts";
import { money, Tile, Tiles, totalCost } from "./figures";

type Stats = Sent<Schemas["Stats"]>;

const PERIODS = [
  { value: "7", label: "7 days" },
  { value: "30", label: "30 days" },
  { value: "0", label: "All time" },
];
const SCOPES = ["This project", "All projects"];

function Overall({ stats: { overall, teams } }: { stats: Stats }) {
  const { runs, firstTime, cycles, mean, total } = overall;
  const passed = teams.reduce((sum, { outcomes }) => sum + outcomes.passed, 0);
  const each = [mean.costUsd !== null && money(mean.costUsd), mean.tokens !== null && `${compact(mean.tokens)} tokens`];
  return (
    <Tiles>
      <Tile label="Runs" value={runs.toLocaleString("en")} note={`${percent(passed / runs)} passed`} />
      <Tile
        label="Passed first time"
        value={percent(firstTime)}
        note={`${counted(+cycles.toFixed(1), "cycle")} a run`}
      />
      <Tile label="Time at work" value={duration(total.seconds)} note={`${duration(mean.seconds)} a run`} />
      <Tile
        label="Cost"
        value={totalCost(total)}
        note={each.some(Boolean) ? `${each.filter(Boolean).join(", ")} a run` : undefined}
      />
    </Tiles>
  );
}

function Comparisons({ stats: { teams, models, steps } }: { stats: Stats }) {
  const isPartial = [...teams, ...models, ...steps].some(({ mean }) => mean.partial);
  return (
    <>
      <Comparison title="Teams" noun="Team" rows={teams.map((row) => ({ ...row, id: row.team, name: row.team }))} />
      <Comparison
        title="Models"
        noun="Model"
        rows={models.map((row) => ({
          ...row,
          id: `${row.provider} ${row.model}`,
          name: row.model ?? "Unknown model",
          note: words(row.provider),
        }))}
      />
      <Comparison
        title="Steps"
        noun="Step"
        rows={steps.map((row) => ({ ...row, id: `${row.team} ${row.step}`, name: row.role, note: row.team }))}
      />
      <p className="muted text">
        Passed first time: with nothing sent back. Cycles, time, tokens and cost are means. A model's runs are the steps
        that it did.{isPartial && " * Some of the work reported no figure, and is left out."}
      </p>
    </>
  );
}

export default function StatsScreen() {
  const [period, setPeriod] = useState("30");
  const [scope, setScope] = useState(SCOPES[0]);
  const chosen = useProject();
  const query = { project: scope === SCOPES[0] ? chosen : undefined, days: Number(period) || undefined };
  const found = useQuery({
    queryKey: ["stats", query],
    queryFn: () => body(api.GET("/api/stats", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  const tools = (
    <>
      {chosen && (
        <NativeSelect
          aria-label="Projects"
          data={SCOPES}
          value={scope}
          onChange={(event) => setScope(event.target.value)}
        />
      )}
      <SegmentedControl aria-label="Period" data={PERIODS} value={period} onChange={setPeriod} />
    </>
  );
  return (
    <Screen title="Statistics" tools={tools}>
      <Loaded query={found}>
        {(stats) =>
          stats.overall.runs ? (
            <>
              <Overall stats={stats} />
              <Charts days={stats.days} />
              <Comparisons stats={stats} />
            </>
          ) : (
            <Empty icon={ChartColumn} title="No run has ended in this time">
              Once some have, you can see here which teams, models and steps pass first time, and what they cost.
            </Empty>
          )
        }
      </Loaded>
    </Screen>
  );
}
