import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Schemas, Sent } from "../api/client";
import { type Bound, Columns, DurationField, Fold, partsOf, SwitchField, TextField } from "../parts/fields";
import { useError } from "../parts/fields/Frame";
import { isTable, same } from "../parts/values";

type Check = Schemas["Check"];
/** One with no options may be written as its bare command. */
type Written = Check | string;

const USUAL = { flag: "checkPassed", silenceSeconds: 120, budgetSeconds: 3600, advisory: false };
const LONGEST_SECONDS = 7 * 86_400;

const asTable = (check?: Written | null) => (isTable(check) || check == null ? check : { command: String(check) });
const hasOptions = (check?: Partial<Check> | null) =>
  Object.entries(USUAL).some(([key, usual]) => !same(check?.[key as keyof Check] ?? usual, usual));

type Props = Bound<Written> & { label?: string; description?: ReactNode };

/** A command, and its options once it has one. The options outlive a command that is cleared to be typed again. */
export function CheckFields({ label = "Check command", description, ...bound }: Props) {
  const check = asTable(bound.value);
  const [wasTable] = useState(isTable(bound.value));
  function change(next?: Partial<Check>, path?: string) {
    const command = next?.command ?? "";
    const isBare = !wasTable && !hasOptions(next);
    bound.onChange(command || hasOptions(next) ? (isBare ? command : { ...next, command }) : undefined, path);
  }
  const field = partsOf<Check>({
    path: bound.path,
    value: check,
    inherited: { ...USUAL, command: "" },
    onChange: change,
  });
  const fault = useError({ path: bound.path }, false);
  return (
    <>
      <TextField
        code
        lines
        label={label}
        description={description}
        placeholder="Such as pytest -q"
        error={fault}
        {...field("command")}
        inherited={asTable(bound.inherited)?.command}
        from={bound.from}
        onRestore={() => bound.onChange(undefined)}
      />
      {check && (
        <Fold title="Its flag and time limits" summary={hasOptions(check) && "Changed"}>
          <TextField code label="Flag" description="Set to true if it passes, else to false." {...field("flag")} />
          <Columns>
            <DurationField label="Time limit" max={LONGEST_SECONDS} {...field("budgetSeconds")} />
            <DurationField label="Longest silence" max={LONGEST_SECONDS} {...field("silenceSeconds")} />
          </Columns>
          <SwitchField
            label="Advisory"
            description="It sets the flag, but neither sends work back nor fails the run."
            {...field("advisory")}
          />
        </Fold>
      )}
      {check && !check.command && hasOptions(check) && (
        <Button variant="default" size="compact-xs" mr="auto" onClick={() => bound.onChange(undefined)}>
          Remove its flag and limits too
        </Button>
      )}
    </>
  );
}

type StepCheckProps = Bound<Sent<Check> | true> & {
  label?: string;
  description?: string;
  /** The step cannot do without a command. */
  required?: boolean;
};

/** A step's own command, or the project's check in its place. */
export function StepCheckFields({ value, required, ...props }: StepCheckProps) {
  const [own, setOwn] = useState<Written>();
  const change = (next: Written | true | undefined, path?: string) =>
    props.onChange((next ?? (required ? "" : undefined)) as Sent<Check>, path);
  function share(shared?: boolean) {
    if (value !== true) setOwn(value ?? undefined);
    change(shared ? true : own);
  }
  return (
    <>
      {value !== true && <CheckFields {...props} inherited={undefined} value={value} onChange={change} />}
      <SwitchField
        label="Use the project's check"
        description="From its settings, or given at the start."
        value={value === true}
        onChange={share}
      />
    </>
  );
}
