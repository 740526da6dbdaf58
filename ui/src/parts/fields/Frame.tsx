import { UnstyledButton } from "@mantine/core";
import type { ReactNode } from "react";
import { Sentence } from "../basics";
import { same } from "../values";
import { type FieldProps, useFault } from "./binding";

/** The field's own error, or else what the service finds wrong with its value. */
export function useError({ error, path }: { error?: ReactNode; path?: string }, nested = true) {
  const fault = useFault(path, nested);
  return error || (fault && <Sentence text={fault} />);
}

type Props<Value> = { field: FieldProps<Value>; kind: string; onRestore?: () => void; children: ReactNode };

/** What every field has around its control: the way back to the inherited value. */
export function Frame<Value>({ field, kind, onRestore, children }: Props<Value>) {
  const { label, value, inherited, from, path, disabled } = field;
  const overrides = value != null && (from || (inherited != null && inherited !== "" && !same(value, inherited)));
  return (
    <div className="field" data-field={path} data-kind={kind}>
      {children}
      {overrides && !disabled && (
        <UnstyledButton
          className="field-note field-restore"
          aria-label={`Reset ${label}`}
          title={from ? `Go by ${from} again` : "Go back to the default"}
          onClick={onRestore ?? (() => field.onChange(undefined))}
        >
          Reset
        </UnstyledButton>
      )}
      {value == null && from && inherited != null && <span className="field-note muted">From {from}</span>}
    </div>
  );
}
