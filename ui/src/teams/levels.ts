// The team that is open on the canvas: the draft's own, or one that a step of it calls.
import { api, body } from "../api/client";
import { type Finding, useFiles, within } from "../api/project";
import { type Step, type Team, titleOf } from "../canvas/team";
import { blankTeam } from "./edits";
import type { Draft, Edit } from "./useDraft";

/** A finding with the titles of the step or the connection that it is about. */
export type Placed = Finding & { subject?: string };

const innerOf = (step?: Step) => (typeof step?.team === "object" ? (step.team as Team) : undefined);

/** The team with each team that it names written in place. */
export const useWhole = (team?: Team) =>
  useFiles(["teams", "whole", team], async (project) =>
    team ? ((await body(api.POST("/api/teams/whole", { ...within(project), body: team as never }))) as Team) : null,
  );

/** The steps along the path, as far as it leads through teams that are written in place. */
function stepsAlong(team: Team | undefined, [id, ...rest]: string[]): Step[] {
  const step = team?.nodes.find((each) => each.id === id && each.team);
  return step ? [step, ...stepsAlong(innerOf(step), rest)] : [];
}

export function changedAt(team: Team, [id, ...rest]: string[], change: (team: Team) => Team): Team {
  if (id === undefined) return change(team);
  const nodes = team.nodes.map((step) => {
    const inner = step.id === id && innerOf(step);
    return inner ? ({ ...step, team: changedAt(inner, rest, change) } as Step) : step;
  });
  return { ...team, nodes };
}

function subjectOf(team: Team | undefined, [key, position, within, ...rest]: Finding["location"]): string[] {
  const title = (id: string) => titleOf(team?.nodes.find((step) => step.id === id) ?? { id, kind: "agent" });
  const wire = key === "edges" && team?.edges[position as number];
  if (wire) return [`${title(wire.from)} → ${title(wire.to)}`];
  const step = key === "nodes" && team?.nodes[position as number];
  if (!step) return [];
  return [titleOf(step), ...(within === "judge" ? ["Judge"] : within === "team" ? subjectOf(innerOf(step), rest) : [])];
}

/** Those about the team at the end of the trail, as if it were the whole. */
function findingsIn(findings: Finding[], team: Team, [step, ...rest]: Step[]): Placed[] {
  if (!step) return findings.map((each) => ({ ...each, subject: subjectOf(team, each.location).join(" › ") }));
  const inner = innerOf(step);
  if (!inner) return [];
  const own = findings.flatMap((finding) => {
    const [key, position, within, ...location] = finding.location;
    if (key !== "nodes" || team.nodes[position as number] !== step || within !== "team") return [];
    const at = typeof location[1] === "number" ? location[1] : -1;
    const node = location[0] === "nodes" ? (inner.nodes[at]?.id ?? null) : null;
    return { ...finding, location, node, edge: location[0] === "edges" && at >= 0 ? at : null };
  });
  return findingsIn(own, inner, rest);
}

/** `path` holds the ids of the steps that were opened, outermost first. A team that a step names is only shown. */
export function useLevel(draft: Draft, path: string[], findings: Finding[]) {
  const written = stepsAlong(draft.team, path);
  const last = written.at(-1);
  const naming = typeof last?.team === "string" ? { id: last.id, kind: last.kind, team: last.team } : undefined;
  const whole = useWhole(naming && { ...blankTeam(), nodes: [naming], edges: [] });
  const called = stepsAlong(whole.data ?? undefined, path.slice(written.length - 1));
  const trail = [...written, ...called.slice(1)];
  const ids = written.map(({ id }) => id);
  const edit: Edit = (change, gesture) =>
    draft.edit((team) => changedAt(team, ids, change), gesture && [...ids, gesture].join("/"));
  const nothing = { ...blankTeam(), nodes: [], edges: [] };
  return {
    trail,
    team: naming ? (innerOf(called.at(-1)) ?? nothing) : (innerOf(last) ?? draft.team),
    edit,
    findings: findingsIn(findings, draft.team, written),
    named: naming && { name: naming.team, error: whole.error },
  };
}
export type Level = ReturnType<typeof useLevel>;
