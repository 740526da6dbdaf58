import { BarChart } from "@mantine/charts";
import "@mantine/charts/styles.css";
import { Title } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas, Sent } from "../api/client";
import { compact } from "../parts/format";
import { money } from "./figures";

type Day = Sent<Schemas["Day"]>;

const DAY_MS = 86_400_000;
const MOST_DAYS = 90;
const FEWEST_DAYS = 7;
const OUTCOME_SERIES = [
  { name: "passed", label: "Passed", color: "teal.6" },
  { name: "unchecked", label: "Unchecked", color: "indigo.3" },
  { name: "failed", label: "Failed", color: "red.6" },
  { name: "cancelled", label: "Cancelled", color: "gray.5" },
];
const LOOK = {
  h: 200,
  dataKey: "label",
  maxBarWidth: 28,
  barChartProps: { margin: { top: 10 } },
  tickLine: "none",
  strokeDasharray: 0,
  gridColor: "var(--line)",
  textColor: "var(--muted)",
  xAxisProps: { minTickGap: 24, interval: "preserveStartEnd" },
} as const;
const briefCost = (cost: number) => (cost < 100 ? money(cost) : `$${compact(cost)}`);
const dayName = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

/** A day without runs keeps its place, so that the axis is time. */
function everyDay(days: Day[]) {
  const known = new Map(days.map((each) => [Date.parse(each.day), each]));
  const times = [...known.keys()];
  const last = times.at(-1) ?? 0;
  const length = Math.max(FEWEST_DAYS, Math.min(MOST_DAYS, (last - (times[0] ?? 0)) / DAY_MS + 1));
  return Array.from({ length }, (_, index) => {
    const time = last - (length - 1 - index) * DAY_MS;
    return { label: dayName.format(time), ...known.get(time)?.outcomes, cost: known.get(time)?.costUsd };
  });
}

function Chart({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="box padded insight" aria-label={title}>
      <Title order={2}>{title}</Title>
      {children}
    </section>
  );
}

export function Charts({ days }: { days: Day[] }) {
  const data = everyDay(days);
  return (
    <div className="charts">
      <Chart title="Runs by day">
        <BarChart
          {...LOOK}
          data={data}
          type="stacked"
          series={OUTCOME_SERIES}
          yAxisProps={{ allowDecimals: false, interval: 0, width: 44, tickFormatter: compact }}
          withLegend
          legendProps={{ verticalAlign: "bottom" }}
        />
      </Chart>
      <Chart title="Reported cost by day">
        {data.some(({ cost }) => cost != null) ? (
          <BarChart
            {...LOOK}
            data={data}
            series={[{ name: "cost", label: "Cost", color: "indigo.6" }]}
            valueFormatter={money}
            yAxisProps={{ tickFormatter: briefCost }}
          />
        ) : (
          <p className="muted empty">No agent has reported a cost.</p>
        )}
      </Chart>
    </div>
  );
}
