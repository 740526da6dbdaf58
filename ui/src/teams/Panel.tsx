import { Stack, Textarea, Title } from "@mantine/core";
import { Trash2, X } from "lucide-react";
import { type Selection, type Team, titleOf } from "../canvas/team";
import { IconButton } from "../parts/basics";
import { SchemaFields } from "../parts/SchemaFields";
import { useFieldsOf } from "../parts/schema";
import { renameStep, replaceStep, replaceWire } from "./edits";
import { Fill, Findings, type Judgement } from "./Findings";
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
};

function TeamFields({ team, edit }: Pick<Props, "team" | "edit">) {
  const shared = {
    fields: useFieldsOf("Team"),
    values: team,
    onChange: (next: Team, field: string) => edit(() => next, field),
  };
  return (
    <>
      <SchemaFields {...shared} only={["name"]} />
      <Textarea
        label="Description"
        autosize
        maxRows={6}
        value={team.description}
        onChange={(event) => shared.onChange({ ...team, description: event.target.value }, "description")}
      />
      <SchemaFields {...shared} except={["name", "description", "nodes", "edges", "layout"]} />
    </>
  );
}

/** Edits what is selected, or else the team's own settings. */
export function Panel({ team, edit, locked, selection, onSelect, onConnect, onRemove, judgement }: Props) {
  const step = team.nodes.find((each) => each.id === selection?.step);
  const index = selection?.wire ?? -1;
  const wire = team.edges[index];
  function rename(from: string, to: string) {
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
      <div key={step?.id ?? index} className="panel-body" tabIndex={locked ? 0 : undefined}>
        <fieldset disabled={locked}>
          <Stack gap="sm">
            {step && (
              <StepPanel
                step={step}
                team={team}
                onChange={(next, field) => edit((last) => replaceStep(last, next), `${step.id} ${field}`)}
                onRename={(id) => rename(step.id, id)}
                onConnect={(to) => onConnect(step.id, to)}
              />
            )}
            {wire && (
              <WirePanel
                wire={wire}
                team={team}
                onChange={(next, field) => edit((last) => replaceWire(last, index, next), `${index} ${field}`)}
              />
            )}
            {!step && !wire && (
              <>
                <TeamFields team={team} edit={edit} />
                <Fill fill={judgement.fill} />
              </>
            )}
          </Stack>
        </fieldset>
      </div>
      <Findings findings={judgement.findings} onSelect={onSelect} />
    </aside>
  );
}
