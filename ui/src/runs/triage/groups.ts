// Where a run belongs in a list, and what its row says of it.
import { CircleCheck, CircleDot, CircleMinus, CircleX, GitMerge, Hand, type LucideIcon } from "lucide-react";
import { isClosed, type Run } from "../../api/runs";
import type { Tone } from "../../parts/basics";
import { hasLanded } from "../standing";

/** In the order of the list. */
export const GROUPS = {
  needs: { title: "Needs you", icon: Hand, tone: "warn" },
  failed: { title: "Failed", icon: CircleX, tone: "bad" },
  ready: { title: "Ready to land", icon: CircleCheck, tone: "accent" },
  working: { title: "At work", icon: CircleDot, tone: "muted" },
  landed: { title: "Landed", icon: GitMerge, tone: "muted" },
  closed: { title: "Closed", icon: CircleMinus, tone: "muted" },
} satisfies Record<string, { title: string; icon: LucideIcon; tone: Tone }>;
export type Group = keyof typeof GROUPS;
export const GROUP_NAMES = Object.keys(GROUPS) as Group[];

export type Placed = {
  run: Run;
  group: Group;
  /** It no longer belongs here, and keeps its place only while the pointer or the cursor needs that. */
  hasLeft?: boolean;
  /** It belongs in no other group of this list either. */
  isGone?: boolean;
};

export function groupOf(run: Run, isInInbox: boolean): Group {
  if (!isInInbox) return hasLanded(run) ? "landed" : isClosed(run) ? "closed" : "working";
  if (run.outcome === "failed") return "failed";
  const isHeld = run.question || run.stalled || run.unfinishedBecause;
  return run.outcome && !isHeld ? "ready" : "needs";
}

export const inOrder = (a: Placed, b: Placed) =>
  GROUP_NAMES.indexOf(a.group) - GROUP_NAMES.indexOf(b.group) ||
  Date.parse(b.run.createdAt) - Date.parse(a.run.createdAt);

/** The same fields as the service searches. */
export function mentions(run: Run, search: string) {
  const text = [run.task, run.team, run.branch, run.id].join("\n").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
