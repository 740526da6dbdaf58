import {
  Button,
  Fieldset,
  JsonInput,
  NativeSelect,
  NumberInput,
  Stack,
  Switch,
  TagsInput,
  TextInput,
} from "@mantine/core";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./basics";
import { PairsField } from "./fields";
import { words } from "./format";
import type { Schema } from "./schema";
import { type Values, without } from "./values";

/** `undefined` leaves the field out. */
type FieldProps = { label: string; schema: Schema; value: unknown; onChange: (value: unknown) => void };

const LABELS: Record<string, string> = {
  env: "Environment variables",
  handoff: "Hand-off",
  readOnly: "Read-only",
  ownWorktree: "Own checkout",
  freeForm: "Free-form conversation",
  needsTask: "Needs a task",
  maxCycles: "Max cycles per step",
  conventions: "Conventions file",
  mcpServers: "MCP servers",
  costUsd: "Cost in US dollars",
  time: "Time in seconds",
  setup: "Set-up command",
  projects: "Sandbox answers by project",
  temporalUi: "Temporal UI",
};
const describe = (schema: Schema) => schema.description?.replaceAll("`", "");

function JsonField({ label, schema, value, onChange }: FieldProps) {
  const [typed, setTyped] = useState<string>();
  function take(text: string) {
    setTyped(text);
    try {
      onChange(text.trim() ? JSON.parse(text) : undefined);
    } catch {
      // half typed: the field says so when it is left
    }
  }
  const text = typed ?? (value == null ? "" : JSON.stringify(value, null, 2));
  return (
    <JsonInput
      size="xs"
      autosize
      maxRows={12}
      label={label}
      description={describe(schema)}
      validationError="This is not JSON, so it is not kept."
      value={text}
      onChange={take}
    />
  );
}

function NamedGroups({ label, schema, value, onChange }: FieldProps) {
  const [name, setName] = useState("");
  const groups = (value ?? {}) as Values;
  const member = schema.additionalProperties as Schema;
  function add() {
    onChange({ [name]: {}, ...groups });
    setName("");
  }
  return (
    <Fieldset legend={label} p="sm">
      <Stack gap="xs">
        {Object.entries(groups).map(([key, group]) => (
          <div className="row" key={key}>
            <div className="grow">
              <Field
                label={key}
                schema={member}
                value={group}
                onChange={(next) => onChange({ ...groups, [key]: next ?? {} })}
              />
            </div>
            <IconButton label={`Remove ${key}`} icon={Trash2} onClick={() => onChange(without(groups, key))} />
          </div>
        ))}
        <div className="row">
          <TextInput
            flex={1}
            aria-label={`Name to add to ${label}`}
            placeholder="name"
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
          <Button variant="default" leftSection={<Plus />} disabled={!name} onClick={add}>
            Add
          </Button>
        </div>
      </Stack>
    </Fieldset>
  );
}

/** A list of groups of plain values, as quota rules are. */
function NumberedGroups({ label, schema, value, onChange }: FieldProps) {
  const groups = (value ?? []) as Values[];
  return (
    <Fieldset legend={label} p="sm">
      <Stack gap="xs" align="stretch">
        {[...groups.keys()].map((place) => (
          <div className="row" key={place}>
            <div className="grow">
              <Field
                label={`Number ${place + 1}`}
                schema={schema.items ?? {}}
                value={groups[place]}
                onChange={(next) => onChange(groups.with(place, (next ?? {}) as Values))}
              />
            </div>
            <IconButton
              label={`Remove number ${place + 1} of ${label}`}
              icon={Trash2}
              onClick={() => onChange(groups.toSpliced(place, 1))}
            />
          </div>
        ))}
        <div className="row">
          <span className="muted grow">{describe(schema)}</span>
          <Button variant="default" leftSection={<Plus />} onClick={() => onChange([...groups, {}])}>
            Add to {label.toLowerCase()}
          </Button>
        </div>
      </Stack>
    </Fieldset>
  );
}

function Field(props: FieldProps) {
  const { label, schema, value, onChange } = props;
  const common = { label, description: describe(schema) };
  const placeholder = schema.default == null ? undefined : String(schema.default);
  const choices = schema.enum ?? (schema.const && [schema.const]);
  const members = typeof schema.additionalProperties === "object" ? schema.additionalProperties : {};
  if (schema.type === "boolean" && schema.default != null) {
    return (
      <Switch
        {...common}
        checked={Boolean(value ?? schema.default)}
        onChange={(event) => onChange(event.target.checked)}
      />
    );
  }
  if (schema.type === "boolean") {
    const data = [
      { value: "", label: "Default" },
      { value: "true", label: "Yes" },
      { value: "false", label: "No" },
    ];
    return (
      <NativeSelect
        {...common}
        data={data}
        value={String(value ?? "")}
        onChange={({ target }) => onChange(target.value ? target.value === "true" : undefined)}
      />
    );
  }
  if (choices) {
    const data = [...(placeholder ? [] : [{ value: "", label: "Default" }]), ...choices];
    return (
      <NativeSelect
        {...common}
        data={data}
        value={String(value ?? placeholder ?? "")}
        onChange={(event) => onChange(event.target.value || undefined)}
      />
    );
  }
  if (schema.type === "integer" || schema.type === "number") {
    return (
      <NumberInput
        {...common}
        hideControls
        placeholder={placeholder}
        value={(value as number) ?? ""}
        onChange={(next) => onChange(next === "" ? undefined : Number(next))}
      />
    );
  }
  if (schema.type === "string") {
    return (
      <TextInput
        {...common}
        placeholder={placeholder}
        value={(value as string) ?? ""}
        onChange={(event) => onChange(event.target.value || undefined)}
      />
    );
  }
  if (schema.items?.type === "string") {
    return (
      <TagsInput {...common} splitChars={[]} allowDuplicates value={(value as string[]) ?? []} onChange={onChange} />
    );
  }
  if (schema.items?.type === "integer") {
    const numbers = (tags: string[]) => tags.map(Number).filter(Number.isInteger);
    const tags = ((value as number[]) ?? []).map(String);
    return <TagsInput {...common} value={tags} onChange={(next) => onChange(numbers(next))} />;
  }
  if (schema.properties) {
    const emptied = (next: Values) => Object.values(next).every((each) => each == null);
    return (
      <Fieldset legend={label} p="sm">
        <SchemaFields
          fields={schema.properties}
          values={(value ?? {}) as Values}
          onChange={(next) => onChange(emptied(next) ? undefined : next)}
        />
      </Fieldset>
    );
  }
  const parts = Object.values(schema.items?.properties ?? {});
  if (parts.length && parts.every(({ type }) => type !== "array" && type !== "object")) {
    return <NumberedGroups {...props} />;
  }
  if (members.properties) return <NamedGroups {...props} />;
  if (members.type === "string") {
    return (
      <PairsField {...common} noun="variable" value={(value ?? {}) as Record<string, string>} onChange={onChange} />
    );
  }
  return <JsonField {...props} />;
}

type Props<T> = {
  fields?: Record<string, Schema>;
  values: T;
  onChange: (values: T, name: string) => void;
  only?: string[];
  except?: string[];
};

/** Values that it has no field for pass through untouched. */
export function SchemaFields<T extends Values>({ fields = {}, values, onChange, only, except = [] }: Props<T>) {
  const names = (only ?? Object.keys(fields)).filter((name) => name in fields && !except.includes(name));
  return (
    <Stack gap="sm">
      {names.map((name) => (
        <Field
          key={name}
          label={LABELS[name] ?? words(name)}
          schema={fields[name] ?? {}}
          value={values[name]}
          onChange={(value) =>
            onChange(value === undefined ? without(values, name) : { ...values, [name]: value }, name)
          }
        />
      ))}
    </Stack>
  );
}
