// Fields that are picked from.
import { NativeSelect, Switch } from "@mantine/core";
import type { FieldProps } from "./binding";
import { Frame, useError } from "./Frame";

export type Option<Value = string> = { value: Value; label: string };

type ChoiceProps<Value> = FieldProps<Value> & {
  options: Option<Value>[];
  /** What leaving the value out is called. Without it, the inherited option shows as chosen. */
  unset?: string;
};

/** A value that is not on offer is still shown, so that opening a form never changes it. */
export function ChoiceField<Value extends string | boolean>(props: ChoiceProps<Value>) {
  const { label, description, disabled, value, inherited, options, unset, onChange } = props;
  const chosen = value ?? (unset ? undefined : inherited);
  const isStray = chosen != null && !options.some((option) => option.value === chosen);
  const offered = isStray ? [...options, { value: chosen, label: String(chosen) }] : options;
  const none = unset || chosen == null ? [{ value: "", label: unset ?? "Choose…" }] : [];
  return (
    <Frame field={props} kind="choice">
      <NativeSelect
        {...{ label, description, disabled }}
        error={useError(props, false)}
        data={[...none, ...offered.map((option) => ({ value: String(option.value), label: option.label }))]}
        value={String(chosen ?? "")}
        onChange={({ target }) => onChange(offered.find((option) => String(option.value) === target.value)?.value)}
      />
    </Frame>
  );
}

export function SwitchField(props: FieldProps<boolean>) {
  const { label, description, disabled, value, inherited, from, onChange } = props;
  return (
    <Frame field={from ? props : { ...props, inherited: undefined }} kind="switch">
      <Switch
        {...{ label, description, disabled }}
        error={useError(props)}
        aria-label={label}
        aria-description={typeof description === "string" ? description : undefined}
        checked={Boolean(value ?? inherited)}
        onChange={({ target }) => onChange(target.checked)}
      />
    </Frame>
  );
}
