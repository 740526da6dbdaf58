import { Autocomplete, Button, Input, Stack, TextInput } from "@mantine/core";
import { Plus, X } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./basics";
import { same } from "./values";

export type Pair = [name: string, value: string];
export type FlagValue = string | number | boolean;

/** As YAML would read it. Quotes keep a text from being taken for a number or a boolean. */
export function parseFlag(text: string): FlagValue {
  if (/^".*"$/.test(text)) return text.slice(1, -1);
  if (text === "true" || text === "false") return text === "true";
  return String(Number(text)) === text && Number.isFinite(Number(text)) ? Number(text) : text;
}
export const spellFlag = (value: FlagValue) => (parseFlag(String(value)) === value ? String(value) : `"${value}"`);
export const toFlags = (pairs: Pair[]) =>
  Object.fromEntries(pairs.filter(([name]) => name).map(([name, value]) => [name, parseFlag(value)]));

type Props = {
  label?: string;
  description?: string;
  noun: string;
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
  names?: string[];
  fresh?: string;
};

/** Rows of name = value. */
export function Pairs({ label, description, noun, pairs, onChange, names = [], fresh = "" }: Props) {
  return (
    <Stack gap={4} align="stretch">
      {label && (
        <Input.Label size="xs" labelElement="div">
          {label}
        </Input.Label>
      )}
      {pairs.map(([name, value], index) => (
        <div className="row" key={index}>
          <Autocomplete
            flex={3}
            aria-label={`Name of ${noun} ${index + 1}`}
            placeholder="name"
            data={names}
            value={name}
            onChange={(next) => onChange(pairs.with(index, [next, value]))}
          />
          =
          <TextInput
            flex={2}
            aria-label={`Value of ${noun} ${index + 1}`}
            placeholder="value"
            value={value}
            onChange={(event) => onChange(pairs.with(index, [name, event.target.value]))}
          />
          <IconButton
            label={`Remove ${noun} ${index + 1}`}
            icon={X}
            onClick={() => onChange(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button
          variant="default"
          size="compact-xs"
          leftSection={<Plus />}
          onClick={() => onChange([...pairs, ["", fresh]])}
        >
          Add {noun}
        </Button>
      </div>
      {description && (
        <Input.Description size="xs" className="mantine-InputWrapper-description">
          {description}
        </Input.Description>
      )}
    </Stack>
  );
}

type Mapping = Record<string, string>;
const toMapping = (pairs: Pair[]): Mapping => Object.fromEntries(pairs.filter(([name]) => name));

/** A mapping has no place for a row that is half typed, so the rows are kept here. */
export function MappingField({
  value,
  onChange,
  ...rest
}: Omit<Props, "pairs" | "onChange"> & { value: Mapping; onChange: (value: Mapping) => void }) {
  const [typed, setTyped] = useState<Pair[]>([]);
  const pairs = same(toMapping(typed), value) ? typed : Object.entries(value);
  return (
    <Pairs
      {...rest}
      pairs={pairs}
      onChange={(next) => {
        setTyped(next);
        onChange(toMapping(next));
      }}
    />
  );
}
