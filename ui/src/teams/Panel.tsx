import "./panels/panels.css";
import { Button, Stack, Title } from "@mantine/core";
import { Trash2, Workflow, X } from "lucide-react";
import { useState } from "react";
import type { Finding } from "../api/project";
import { type Selection, type Team, titleOf } from "../canvas/team";
import { IconButton } from "../parts/basics";
import { Faults } from "../parts/fields";
import type { Values } from "../parts/values";
import { renameStep, replaceStep, replaceWire } from "./edits";
import { Fill, Findings, type Judgement } from "./Findings";
import { TeamFields } from "./panels/TeamFields";
import { StepPanel } from "./StepPanel";
import type { Edit } from "./useDraft";
import { WirePanel } from "./WirePanel";

type Props = {
  team: Team;
  edit: Edit;
  locked: boolean;
  selection: Selection;
  onSelect: (selection: Selection) => void;
  onConnect: (from: string, to: string) => void;
  onRemove: () => void;
  judgement: Judgement;
  /** Shows the team that is drawn in a step. */
  onOpen?: (step: string) => void;
  /** The team is drawn in a step of another. */
  inner?: boolean;
};

const BLANKS: Values = { description: "", instructions: "", inputs: {}, env: {}, skills: [], script: [] };

/** A field that was emptied holds what the service sends for one that was never set, so the draft equals its file. */
const withBlanks = <Part extends object>(part: Part) =>
  Object.fromEntries(Object.entries(part).map(([key, value]) => [key, value ?? BLANKS[key] ?? null])) as Part;

const faultsOf = (findings: Finding[]) =>
  findings
    .filter(({ severity }) => severity === "error")
    .map(({ location, problem }) => ({
      path: location.join("."),
      message: problem.replace(/^./, (first) => first.toUpperCase()),
    }));

/** Edits what is selected, or else the team's own settings. */
export function Panel({
  team,
  edit,
  locked,
  selection,
  onSelect,
  onConnect,
  onRemove,
  judgement,
  onOpen,
  inner,
}: Props) {
  const step = team.nodes.find((each) => each.id === selection?.step);
  const index = selection?.wire ?? -1;
  const wire = team.edges[index];
  // A step that is renamed keeps its fields, and with them the focus.
  const [renamed, setRenamed] = useState({ to: "", key: "", count: 0 });
  const key = step?.id === renamed.to ? renamed.key : `${step?.id} ${index} ${renamed.count}`;
  function rename(from: string, to: string) {
    setRenamed({ to, key, count: renamed.count + 1 });
    edit((last) => renameStep(last, from, to));
    onSelect({ step: to });
  }
  return (
    <aside className="panel" aria-label="Details">
      <div className="row panel-title">
        <Title order={2} className="grow clip">
          {step ? titleOf(step) : wire ? "Connection" : "Team settings"}
        </Title>
        {(step || wire) && !locked && (
          <IconButton label={step ? "Remove step" : "Remove connection"} icon={Trash2} onClick={onRemove} />
        )}
        {(step || wire) && <IconButton label="Back to team settings" icon={X} onClick={() => onSelect(null)} />}
      </div>
      <div key={key} className="panel-body" tabIndex={locked ? 0 : undefined}>
        {onOpen && typeof step?.team === "object" && (
          <Button variant="default" fullWidth mb="sm" leftSection={<Workflow />} onClick={() => onOpen(step.id)}>
            Open its team
          </Button>
        )}
        <fieldset disabled={locked}>
          <Faults value={faultsOf(judgement.findings)}>
            <Stack gap="sm">
              {step && (
                <StepPanel
                  path={`nodes.${team.nodes.indexOf(step)}`}
                  value={step}
                  team={team}
                  onChange={(next = step, field) => edit((last) => replaceStep(last, withBlanks(next)), field)}
                  onRename={(id) => rename(step.id, id)}
                  onConnect={(to) => onConnect(step.id, to)}
                />
              )}
              {wire && (
                <WirePanel
                  path={`edges.${index}`}
                  value={wire}
                  team={team}
                  onChange={(next = wire, field) =>
                    edit((last) => replaceWire(last, index, withBlanks(next)), `${index} ${field}`)
                  }
                />
              )}
              {!step && !wire && (
                <>
                  <TeamFields
                    inner={inner}
                    value={team}
                    onChange={(next = team, field) => edit(() => withBlanks(next), field)}
                  />
                  <Fill fill={judgement.fill} />
                </>
              )}
            </Stack>
          </Faults>
        </fieldset>
      </div>
      <Findings findings={judgement.findings} onSelect={onSelect} />
    </aside>
  );
}
