import { UnstyledButton } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleAlert, TriangleAlert } from "lucide-react";
import { api, body, type Schemas } from "../api/client";
import { type Finding, useProject, within } from "../api/project";
import type { Marks } from "../canvas/Canvas";
import type { Selection, Team } from "../canvas/team";
import { Pill, Sentence } from "../parts/basics";
import type { Placed } from "./levels";

const TYPING_MS = 120;

const errorsFirst = (a: Finding, b: Finding) => a.severity.localeCompare(b.severity);
const toneOf = (finding: Finding) => (finding.severity === "error" ? "bad" : "warn");

/** The service is the only judge. While it is being asked, its last word stands. */
export function useJudgement(team: Team) {
  const project = useProject();
  const [asked] = useDebouncedValue(JSON.stringify({ ...team, layout: {} }), TYPING_MS);
  const { data } = useQuery({
    queryKey: ["judgement", project, asked],
    queryFn: () => body(api.POST("/api/teams/check", { ...within(project), body: { team: JSON.parse(asked) } })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return data ?? { findings: [], fill: [] };
}

export type Judgement = ReturnType<typeof useJudgement>;

export function marksOf(findings: Finding[]): Marks {
  const marks: Marks = { steps: new Map(), wires: new Map() };
  for (const finding of findings.toSorted(errorsFirst).reverse()) {
    if (finding.node !== null) marks.steps.set(finding.node, { tone: toneOf(finding) });
    if (finding.edge !== null) marks.wires.set(finding.edge, { tone: toneOf(finding), note: finding.problem });
  }
  return marks;
}

export function Findings({ findings, onSelect }: { findings: Placed[]; onSelect?: (selection: Selection) => void }) {
  const place = ({ edge, node }: Finding) => (edge !== null ? { wire: edge } : node === null ? null : { step: node });
  return (
    <ul className="findings" aria-label="Findings" aria-live="polite">
      {findings.toSorted(errorsFirst).map((finding, index) => (
        <li key={index}>
          <UnstyledButton data-tone={toneOf(finding)} onClick={() => onSelect?.(place(finding))}>
            {finding.severity === "error" ? <CircleAlert className="toned" /> : <TriangleAlert className="toned" />}
            <span className="text">
              {finding.subject && <b>{finding.subject}: </b>}
              {finding.line !== null && `Line ${finding.line}: `}
              <Sentence text={finding.subject === undefined ? finding.message : finding.problem} />
            </span>
          </UnstyledButton>
        </li>
      ))}
    </ul>
  );
}

export function Fill({ fill }: { fill: Schemas["Fill"][] }) {
  return (
    <div className="row wrap">
      {fill.map(({ what, count, limit, near }) => (
        <Pill key={what} tone={near ? "warn" : "muted"}>
          {count} of {limit} {what}
          {near && ": near the limit"}
        </Pill>
      ))}
    </div>
  );
}
