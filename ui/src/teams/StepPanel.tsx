import { Button, Checkbox, Menu, NativeSelect, TextInput } from "@mantine/core";
import { BookUser, Save } from "lucide-react";
import { useState } from "react";
import { useSavedAgents } from "../api/project";
import { type Step, type Team, titleOf } from "../canvas/team";
import { openItem } from "../library/ItemDialog";
import { Composer } from "../parts/Composer";
import { AgentFields, type StepProps } from "./AgentFields";
import { WrittenStep } from "./WrittenStep";

function SavedAgents({ step, onChange }: StepProps) {
  const agents = useSavedAgents().data?.filter((agent) => agent.step && !agent.hidden) ?? [];
  return (
    <Menu position="bottom-start">
      <Menu.Target>
        <Button variant="default" leftSection={<BookUser />}>
          Saved agents
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{agents.length ? "Fill this step with a copy of" : "None yet"}</Menu.Label>
        {agents.map((agent) => (
          <Menu.Item key={agent.path} onClick={() => onChange({ ...(agent.step as Step), id: step.id }, agent.path)}>
            {agent.id}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item leftSection={<Save />} onClick={() => openItem("agents", { step })}>
          Save this step as an agent…
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

/** Taken when the field is left. Two steps of one id could not be told apart again, so that is held back. */
function IdField({ step, team, onRename }: { step: Step; team: Team; onRename: (id: string) => void }) {
  const [id, setId] = useState(step.id);
  const taken = id !== step.id && team.nodes.some((other) => other.id === id);
  return (
    <TextInput
      label="Id"
      description="Connections and commands name the step by it."
      value={id}
      error={taken && "Another step has this id."}
      onChange={(event) => setId(event.target.value)}
      onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      onBlur={() => (taken || !id || id === step.id ? setId(step.id) : onRename(id))}
    />
  );
}

export const stepOptions = (team: Team) => [
  ...new Map(team.nodes.map((step) => [step.id, { value: step.id, label: `${titleOf(step)} (${step.id})` }])).values(),
];

type Props = StepProps & { team: Team; onRename: (id: string) => void; onConnect: (to: string) => void };

export function StepPanel({ step, team, onChange, onRename, onConnect }: Props) {
  return (
    <>
      {step.kind === "agent" && <SavedAgents step={step} onChange={onChange} />}
      {step.kind === "agent" && <AgentFields step={step} onChange={onChange} />}
      {step.kind === "wait" && (
        <Composer
          label="Question"
          placeholder="What the run asks you here"
          value={step.question ?? ""}
          onChange={(text) => onChange({ ...step, question: text || null }, "question")}
        />
      )}
      {step.kind === "wait" && (
        <Checkbox
          label="Approval"
          description="The answer must be yes or no, and no takes the run to its end."
          checked={step.approval ?? false}
          onChange={(event) => onChange({ ...step, approval: event.target.checked }, "approval")}
        />
      )}
      {step.kind === "end" && (
        <Checkbox
          label="Failed"
          description="A run that ends here has failed."
          checked={step.failed ?? false}
          onChange={(event) => onChange({ ...step, failed: event.target.checked }, "failed")}
        />
      )}
      {(step.kind === "command" || step.kind === "team") && <WrittenStep step={step} />}
      {step.kind === "join" && <p className="text muted">Parallel steps meet here, and their flags are merged.</p>}
      <IdField step={step} team={team} onRename={onRename} />
      <NativeSelect
        label="Connect to"
        value=""
        data={[{ value: "", label: "Choose a step…" }, ...stepOptions(team)]}
        onChange={(event) => onConnect(event.target.value)}
      />
    </>
  );
}
