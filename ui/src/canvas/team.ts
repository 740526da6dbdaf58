// A team as the canvas reads it.
import type { TeamDocument } from "../api/project";
import { spellFlag } from "../parts/Pairs";

type Saved = NonNullable<TeamDocument["team"]>;
type SavedStep = Saved["nodes"][number];
type SavedWire = Saved["edges"][number];

export type Kind = SavedStep["kind"];
type KeysOf<Of extends Kind> = Partial<Omit<Extract<SavedStep, { kind: Of }>, "kind">>;
/** A step being edited may have only the keys that were set on it. */
export type Step = Pick<SavedStep, "id" | "kind"> &
  KeysOf<"agent"> &
  KeysOf<"wait"> &
  KeysOf<"end"> &
  Pick<KeysOf<"command">, "run"> &
  Pick<KeysOf<"team">, "team" | "each" | "keep" | "parallel" | "inputs" | "judge" | "review">;
export type Wire = Pick<SavedWire, "from" | "to" | "when"> & Partial<SavedWire>;
export type Team = Omit<Saved, "nodes" | "edges"> & { nodes: Step[]; edges: Wire[] };
export type Selection = { step: string; wire?: never } | { wire: number; step?: never } | null;

const TITLES: Partial<Record<Kind, string>> = { start: "Start", end: "End", join: "Join", wait: "Wait for me" };
export const titleOf = (step: Step) =>
  step.role ?? (step.failed ? "Failed" : TITLES[step.kind]) ?? step.id.slice(step.id.lastIndexOf("/") + 1);

/** The others are small markers. */
export const doesWork = ({ kind }: Pick<Step, "kind">) => !["start", "join", "end"].includes(kind);

/** A title, with the item or the call that the step's address puts it in. */
export function placed(title: string, address: string) {
  const place = address.split("/").slice(0, -1).join("/");
  return place && !title.includes(place) ? `${title} (${place})` : title;
}
export const fullTitleOf = (step: Step) => placed(titleOf(step), step.id);

export const commandOf = ({ run }: Step) =>
  typeof run === "object" ? run.command : typeof run === "string" ? run : "The project's check";

/** The connections out of a step, also one inside a called team, whose address is such as `build/ITEM/dev`. */
export function wiresOut(team: Team | undefined, address = "", place = ""): Wire[] {
  const [id, ...within] = address.split("/");
  if (!within.length)
    return team?.edges.filter((wire) => wire.from === id).map((wire) => ({ ...wire, to: place + wire.to })) ?? [];
  const step = team?.nodes.find((each) => each.id === id);
  const item = step?.each ? `${within.shift()}/` : "";
  return typeof step?.team === "object" ? wiresOut(step.team, within.join("/"), `${place}${id}/${item}`) : [];
}

export const conditionOf = (wire: Wire) =>
  wire.when.map(({ flag, equals }) => `${flag}: ${spellFlag(equals)}`).join(wire.match === "any" ? " or " : " and ");

export function labelOf(wire: Wire, team: Team) {
  if (wire.when.length) return conditionOf(wire);
  return team.edges.some((other) => other.from === wire.from && other.when.length) ? "otherwise" : "";
}

/** Where `layout` keeps a wire that was moved. No step has such an id. */
export function wireKeys(wires: Wire[]) {
  const seen = new Map<string, number>();
  return wires.map(({ from, to }) => {
    const pair = `${from} to ${to}`;
    const count = (seen.get(pair) ?? 0) + 1;
    seen.set(pair, count);
    return count > 1 ? `${pair} ${count}` : pair;
  });
}

export const flagsOf = (wires: Wire[]) =>
  [...new Set(wires.flatMap((wire) => wire.when.map((term) => term.flag)))].filter(Boolean);
