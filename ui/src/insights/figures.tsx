// The figures that the digest and the statistics share. Unknown is never shown as zero.
import type { ReactNode } from "react";
import type { Schemas, Sent } from "../api/client";
import type { Tone } from "../parts/basics";
import "./insights.css";

export type Usage = Sent<Schemas["Usage"]>;

const inCents = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

export const money = (cost: number) => (cost > 0 && cost < 0.01 ? `$${cost.toFixed(4)}` : inCents.format(cost));

/** Of a sum, of which what is missing can only be more. */
export const totalCost = ({ costUsd, partial }: Usage) =>
  costUsd === null ? "Unknown" : `${partial ? "≥ " : ""}${money(costUsd)}`;

export function Tiles({ children }: { children: ReactNode }) {
  return <dl className="tiles">{children}</dl>;
}

export function Tile({ label, value, note, tone }: { label: string; value: string; note?: string; tone?: Tone }) {
  return (
    <div className="box padded" data-tone={tone}>
      <dt className="muted">{label}</dt>
      <dd className={tone ? "tile-value toned" : "tile-value"}>{value}</dd>
      {note && <dd className="muted">{note}</dd>}
    </div>
  );
}
