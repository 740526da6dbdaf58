import { Button, Input } from "@mantine/core";
import { Plus } from "lucide-react";
import { type ReactNode, useId, useRef } from "react";
import { flushSync } from "react-dom";

type Props = {
  label?: string;
  description?: ReactNode;
  error?: ReactNode;
  noun: string;
  onAdd: () => void;
  onLeave?: () => void;
  children: ReactNode;
};

let lastKey = 0;
/** Above zero. The rows that a value came with count down from it. */
export const newRowKey = () => ++lastKey;

/** The label, the help and the Add button around the rows of any list. A new row takes the focus. */
export function Rows({ label, description, error, noun, onAdd, onLeave, children }: Props) {
  const id = useId();
  const rows = useRef<HTMLDivElement>(null);
  function add() {
    flushSync(onAdd);
    rows.current?.lastElementChild?.querySelector<HTMLElement>("input, textarea, select")?.focus();
  }
  return (
    <fieldset className="field-rows" aria-labelledby={label && id} onBlur={onLeave}>
      {label && (
        <Input.Label id={id} size="xs" labelElement="div">
          {label}
        </Input.Label>
      )}
      {description && <Input.Description className="mantine-InputWrapper-description">{description}</Input.Description>}
      <div ref={rows}>{children}</div>
      {error && <Input.Error size="xs">{error}</Input.Error>}
      <Button variant="default" size="compact-xs" leftSection={<Plus />} onClick={add}>
        Add {noun}
      </Button>
    </fieldset>
  );
}
