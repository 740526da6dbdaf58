import { Autocomplete, Textarea, TextInput } from "@mantine/core";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./basics";
import { useMistake } from "./fields/mistakes";
import { Rows } from "./fields/Rows";
import "./fields/fields.css";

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

/** A row that would be dropped, or would overwrite another. */
export function nameMistake(
  pairs: Pair[],
  index: number,
  { fresh = "", repeats }: Pick<PairsProps, "fresh" | "repeats"> = {},
) {
  const [name, value] = pairs[index] as Pair;
  if (!name) return value === fresh ? undefined : "Give it a name.";
  return !repeats && pairs.findIndex(([other]) => other === name) < index ? "This name is there twice." : undefined;
}

type RowProps = { called: string; pair: Pair; names: string[]; mistake?: string; onChange: (pair?: Pair) => void };

function Row({ called, pair: [name, value], names, mistake, onChange }: RowProps) {
  const Value = value.includes("\n") ? Textarea : TextInput;
  return (
    <div className="field-row">
      <Autocomplete
        {...useMistake(mistake)}
        flex={1}
        aria-label={`Name of ${called}`}
        placeholder="name"
        autoCapitalize="off"
        data={names}
        value={name}
        onChange={(next) => onChange([next, value])}
      />
      <span className="field-equals muted">=</span>
      <Value
        flex={1}
        aria-label={`Value of ${called}`}
        placeholder="value"
        autoCapitalize="off"
        value={value}
        onChange={({ target }: { target: { value: string } }) => onChange([name, target.value])}
      />
      <IconButton label={`Remove ${called}`} icon={X} onClick={() => onChange()} />
    </div>
  );
}

export type PairsProps = {
  label?: string;
  description?: ReactNode;
  error?: ReactNode;
  noun: string;
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
  onLeave?: () => void;
  names?: string[];
  /** The value that a new row starts with. */
  fresh?: string;
  /** A name may come twice, as in a condition. */
  repeats?: boolean;
};

/** Rows of name = value. */
export function Pairs({ pairs, onChange, onLeave, names = [], fresh = "", repeats, ...rows }: PairsProps) {
  return (
    <Rows {...rows} onAdd={() => onChange([...pairs, ["", fresh]])} onLeave={onLeave}>
      {pairs.map((pair, index) => (
        <Row
          key={index}
          called={`${rows.noun} ${index + 1}`}
          pair={pair}
          names={names}
          mistake={nameMistake(pairs, index, { fresh, repeats })}
          onChange={(next) => onChange(next ? pairs.with(index, next) : pairs.toSpliced(index, 1))}
        />
      ))}
    </Rows>
  );
}
