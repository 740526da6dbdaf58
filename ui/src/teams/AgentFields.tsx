import { Checkbox, NativeSelect, SimpleGrid, TagsInput, TextInput } from "@mantine/core";
import { useProviders, useTexts } from "../api/project";
import type { Step } from "../canvas/team";
import { Composer } from "../parts/Composer";
import { SchemaFields } from "../parts/SchemaFields";
import { useFieldsOf } from "../parts/schema";
import { CheckFields } from "./CheckFields";

export type StepProps = { step: Step; onChange: (step: Step, field: string) => void };

const SWITCHES = ["readOnly", "ownWorktree", "verifyInBrowser"];
const LAID_OUT = [
  "id",
  "kind",
  "question",
  "approval",
  "role",
  "provider",
  "account",
  "model",
  "effort",
  "instructions",
  "skills",
  "check",
  "env",
  "handoff",
  ...SWITCHES,
];

type Option = { value: string; label: string };

/** A value that is not on offer is still shown, so that opening a step never changes it. */
function Choice({
  label,
  unset = "Default",
  options,
  value,
  onChange,
}: {
  label: string;
  unset?: string;
  options: Option[];
  value?: string | null;
  onChange: (value: string | null) => void;
}) {
  const stray = value && !options.some((option) => option.value === value) ? [value] : [];
  const data = [{ value: "", label: unset }, ...options, ...stray];
  return (
    <NativeSelect
      label={label}
      data={data}
      disabled={data.length === 1}
      value={value ?? ""}
      onChange={(event) => onChange(event.target.value || null)}
    />
  );
}

/** The fields of an agent step, on the canvas and in a saved agent. */
export function AgentFields({ step, onChange }: StepProps) {
  const fields = useFieldsOf("AgentStep");
  const providers = useProviders().data ?? [];
  const skills = useTexts("skills").data?.filter((skill) => !skill.hidden) ?? [];
  const usual = providers.find((each) => each.default);
  const provider = step.provider ? providers.find((each) => each.name === step.provider) : usual;
  const set =
    <Name extends keyof Step>(name: Name) =>
    (value: Step[Name]) =>
      onChange({ ...step, [name]: value }, name);
  const plain = (names: string[] = []) => names.map((name) => ({ value: name, label: name }));
  const shared = { fields, values: step, onChange };

  return (
    <>
      <TextInput
        label="Role"
        placeholder="Developer, QA, Reviewer…"
        value={step.role ?? ""}
        onChange={(event) => set("role")(event.target.value || null)}
      />
      <Composer
        label="Instructions"
        placeholder="What this step does, and which flags it reports"
        value={step.instructions ?? ""}
        onChange={set("instructions")}
      />
      <SimpleGrid cols={2} spacing="xs">
        <Choice
          label="Provider"
          unset={usual ? `Default (${usual.title})` : undefined}
          options={providers.map(({ name, title, installed }) => ({
            value: name,
            label: installed ? title : `${title} (not installed)`,
          }))}
          value={step.provider}
          onChange={set("provider")}
        />
        <Choice label="Account" options={plain(provider?.accounts)} value={step.account} onChange={set("account")} />
        <TextInput
          label="Model"
          placeholder="Default"
          value={step.model ?? ""}
          onChange={(event) => set("model")(event.target.value || null)}
        />
        <Choice
          label="Reasoning effort"
          options={plain(provider?.efforts)}
          value={step.effort}
          onChange={set("effort")}
        />
      </SimpleGrid>
      <TagsInput
        label="Skills"
        placeholder="Add a skill"
        data={skills.map((skill) => skill.id)}
        value={step.skills ?? []}
        onChange={set("skills")}
      />
      <SchemaFields {...shared} only={SWITCHES} />
      <Checkbox
        label="Use the project's check"
        description="The check in the project's settings, or the one given at the start."
        checked={step.check === true}
        onChange={({ target }) => set("check")(target.checked || null)}
      />
      {step.check !== true && (
        <CheckFields
          placeholder="pytest -q"
          description="Its exit status, not the agent's word, sets a flag."
          check={step.check}
          onChange={(check) => set("check")(check as Step["check"])}
        />
      )}
      <SchemaFields {...shared} only={["handoff", "env"]} />
      <SchemaFields {...shared} except={step.provider === "scripted" ? LAID_OUT : [...LAID_OUT, "script"]} />
    </>
  );
}
