import { TextInput, type TextInputProps } from "@mantine/core";
import { SchemaFields } from "../parts/SchemaFields";
import { useFieldsOf } from "../parts/schema";
import type { Values } from "../parts/values";

type Props = { check?: Values | null; onChange: (check: Values | null) => void } & Omit<TextInputProps, "onChange">;

/** A step's check or the project's: its command, and its options once it has one. */
export function CheckFields({ check, onChange, ...input }: Props) {
  const fields = useFieldsOf("Check");
  return (
    <>
      <TextInput
        label="Check command"
        {...input}
        value={String(check?.command ?? "")}
        onChange={({ target }) => onChange(target.value ? { ...check, command: target.value } : null)}
      />
      {check && <SchemaFields fields={fields} except={["command"]} values={check} onChange={onChange} />}
    </>
  );
}
