import { Button, Menu, NativeSelect } from "@mantine/core";
import { BookUser, Save } from "lucide-react";
import { useState } from "react";
import { useSavedAgents } from "../api/project";
import { type Step, type Team, titleOf } from "../canvas/team";
import { openItem } from "../library/ItemDialog";
import { type Bound, Fold, howMany, Mistake, partsOf, SwitchField, TextField, useHeldBack } from "../parts/fields";
import { AgentFields, VariablesField } from "./AgentFields";
import { StepCheckFields } from "./CheckFields";
import { CallFields } from "./panels/CallFields";
import { ProseField } from "./panels/ProseField";

type BoundStep = Bound<Step> & { value: Step };

function SavedAgents({ value: step, onChange }: BoundStep) {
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

type IdProps = { step: Step; team: Team; path?: string; onRename: (id: string) => void };

/** Taken when the field is left. Two steps of one id could not be told apart again, so that is held back. */
function IdField({ step, team, path, onRename }: IdProps) {
  const [id, setId] = useState<string | undefined>(step.id);
  useHeldBack(id !== step.id);
  function read(text: string) {
    if (!/^[a-z0-9][\w-]{0,63}$/i.test(text))
      return new Mistake("Use up to 64 letters, digits, - and _, a letter or digit first.");
    const taken = team.nodes.some((other) => other !== step && other.id.toLowerCase() === text.toLowerCase());
    return taken ? new Mistake("Another step has this id.") : text;
  }
  return (
    <TextField
      code
      required
      label="Id"
      description="Connections and commands name the step by it."
      reading={{ read, spell: String }}
      path={path}
      value={id}
      onChange={setId}
      onLeave={() => id && id !== step.id && onRename(id)}
    />
  );
}

/** Its id is added only where another step has the same title. */
function nameIn(team: Team, step: Step) {
  const isShared = team.nodes.some((other) => other !== step && titleOf(other) === titleOf(step));
  return isShared ? `${titleOf(step)} (${step.id})` : titleOf(step);
}

export const stepOptions = (team: Team) => [
  ...new Map(team.nodes.map((step) => [step.id, { value: step.id, label: nameIn(team, step) }])).values(),
];

function KindFields({ team, ...bound }: BoundStep & { team: Team }) {
  const field = partsOf(bound);
  switch (bound.value.kind) {
    case "agent":
      return (
        <>
          <SavedAgents {...bound} />
          <AgentFields {...bound} />
        </>
      );
    case "command":
      return (
        <>
          <StepCheckFields
            required
            label="Command"
            description="It runs with no agent, and its exit status sets a flag."
            {...field("run")}
          />
          <div className="panel-folds">
            <Fold title="Variables" summary={howMany(bound.value.env, "variable")}>
              <VariablesField {...field("env")} />
            </Fold>
          </div>
        </>
      );
    case "team":
      return <CallFields team={team} {...bound} />;
    case "wait":
      return (
        <>
          <ProseField label="Question" placeholder="What the run asks you here" {...field("question")} />
          <SwitchField
            label="Approval"
            description="The answer must be yes or no, and no takes the run to its end."
            {...field("approval")}
          />
        </>
      );
    case "end":
      return <SwitchField label="Failed" description="A run that ends here has failed." {...field("failed")} />;
    case "join":
      return <p className="text muted">Parallel steps meet here, and their flags are merged.</p>;
    case "start":
      return <p className="text muted">Every run begins here.</p>;
  }
}

type Props = BoundStep & { team: Team; onRename: (id: string) => void; onConnect: (to: string) => void };

export function StepPanel({ team, onRename, onConnect, ...bound }: Props) {
  const field = partsOf(bound);
  const step = bound.value;
  return (
    <>
      {step.kind !== "agent" && (
        <TextField label="Title" placeholder={titleOf({ ...step, role: null })} {...field("role")} />
      )}
      <KindFields team={team} {...bound} />
      <div className="panel-folds">
        <Fold title="Phase" summary={step.phase}>
          <TextField
            label="Name of its phase"
            placeholder={step.id}
            description="Later steps are given the results of one phase together."
            {...field("phase")}
          />
        </Fold>
      </div>
      <IdField step={step} team={team} path={field("id").path} onRename={onRename} />
      <NativeSelect
        label="Connect to"
        value=""
        data={[{ value: "", label: "Choose a step…" }, ...stepOptions(team)]}
        onChange={(event) => onConnect(event.target.value)}
      />
    </>
  );
}
