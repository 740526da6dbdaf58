// Teams, models or steps, side by side.
import { Table, Title, UnstyledButton } from "@mantine/core";
import { ArrowDown, ArrowUp } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas, Sent } from "../api/client";
import { compact, duration } from "../parts/format";
import { money } from "./figures";

export type Row = Sent<Schemas["Figures"]> & { id: string; name: string; note?: string };
type Column = { title: string; value: (row: Row) => number | null; show: (value: number, row: Row) => ReactNode };

const ROWS_SHOWN = 100;
export const percent = (share: number) => `${Math.round(100 * share)}%`;
const marked = (text: string, { mean }: Row) => (mean.partial ? `${text}*` : text);

function Share({ share }: { share: number }) {
  return (
    <span className="share">
      <span className="share-bar">
        <span style={{ width: percent(share) }} />
      </span>
      {percent(share)}
    </span>
  );
}

const COLUMNS: Column[] = [
  { title: "Runs", value: (row) => row.runs, show: (runs) => runs.toLocaleString("en") },
  { title: "Passed first time", value: (row) => row.firstTime, show: (share) => <Share share={share} /> },
  { title: "Cycles", value: (row) => row.cycles, show: (cycles) => cycles.toFixed(1) },
  { title: "Time", value: (row) => row.mean.seconds, show: duration },
  { title: "Tokens", value: (row) => row.mean.tokens, show: (tokens, row) => marked(compact(tokens), row) },
  { title: "Cost", value: (row) => row.mean.costUsd, show: (cost, row) => marked(money(cost), row) },
];

type Order = { column: Column; rising: boolean };

/** What is unknown comes last either way. */
function inOrder(rows: Row[], { column, rising }: Order) {
  const rank = (row: Row) => {
    const value = column.value(row);
    return value === null ? Number.MAX_VALUE : rising ? value : -value;
  };
  return [...rows].sort((a, b) => rank(a) - rank(b));
}

export function Comparison({ title, noun, rows }: { title: string; noun: string; rows: Row[] }) {
  const [order, setOrder] = useState<Order>();
  if (!rows.length) return null;
  const heading = (column: Column) => {
    const chosen = order?.column === column;
    return (
      <Table.Th key={column.title} aria-sort={chosen ? (order.rising ? "ascending" : "descending") : undefined}>
        <UnstyledButton onClick={() => setOrder({ column, rising: chosen && !order.rising })}>
          {chosen && (order.rising ? <ArrowUp /> : <ArrowDown />)}
          {column.title}
        </UnstyledButton>
      </Table.Th>
    );
  };
  return (
    <section className="insight" aria-label={title}>
      <Title order={2}>{title}</Title>
      <div className="box comparison">
        <Table borderColor="var(--line)" horizontalSpacing={12} verticalSpacing={8} tabularNums>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>{noun}</Table.Th>
              {COLUMNS.map(heading)}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {(order ? inOrder(rows, order) : rows).slice(0, ROWS_SHOWN).map((row) => (
              <Table.Tr key={row.id}>
                <Table.Td className="clip" title={row.name}>
                  <b>{row.name}</b> <span className="muted">{row.note}</span>
                </Table.Td>
                {COLUMNS.map(({ title, value, show }) => {
                  const known = value(row);
                  return (
                    <Table.Td key={title}>
                      {known === null ? <span className="muted">Unknown</span> : show(known, row)}
                    </Table.Td>
                  );
                })}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </div>
      {rows.length > ROWS_SHOWN && <p className="muted text">{rows.length - ROWS_SHOWN} more are not shown.</p>}
    </section>
  );
}
