import type { Item, Run } from "../../api/runs";
import type { Tone } from "../../parts/basics";
import { words } from "../../parts/format";
import { doneTone } from "../standing";

export type ItemStatus = Item["status"];

/** In the order of the filters. */
const TONES: Record<ItemStatus, Tone> = {
  waiting: "warn",
  failed: "bad",
  running: "accent",
  merging: "accent",
  queued: "muted",
  kept: "muted",
  dropped: "muted",
};
export const STATUSES = Object.keys(TONES) as ItemStatus[];

export const toneOf = (run: Run, status: ItemStatus) => (status === "kept" ? doneTone(run) : TONES[status]);
export const wordFor = (status: ItemStatus) => (status === "waiting" ? "Needs you" : words(status));
export const itemTitle = (address: string) => `Item ${address.split("/").at(-1)}`;
export const addressOf = ({ step, id }: Pick<Item, "step" | "id">) => `${step}/${id}`;
