// Fields of several rows.
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../basics";
import { words } from "../format";
import { nameMistake, type Pair, Pairs } from "../Pairs";
import { type Bound, type FieldProps, pathTo } from "./binding";
import { Frame, useError } from "./Frame";
import { Mistake } from "./mistakes";
import { Rows } from "./Rows";
import { TextField, type TextProps } from "./typed";
import { useTyped } from "./useTyped";

type Row<Entry> = { key: number; entry?: Entry };
let lastKey = 0;

/** A row keeps its key while others come and go, so that its half-typed text stays with it. */
function useRows<Entry>(bound: Bound<Entry[]>) {
  const value = bound.value?.length ? bound.value : undefined;
  const read = (rows: Row<Entry>[]) => {
    const entries = rows.flatMap(({ entry }) => (entry === undefined ? [] : [entry]));
    return entries.length ? entries : undefined;
  };
  const spell = (entries: Entry[]) => entries.map((entry, index): Row<Entry> => ({ key: -index, entry }));
  return useTyped({ ...bound, value }, { read, spell }, []);
}

type ListProps<Entry> = FieldProps<Entry[]> & {
  noun: string;
  /** Each entry is a group of fields, in a box of its own. */
  boxed?: boolean;
  children: (entry: Bound<Entry> & { label: string }) => ReactNode;
};

/** A row that is left empty is no entry. */
export function ListField<Entry>(props: ListProps<Entry>) {
  const { label, description, noun, boxed, path, children } = props;
  const { typed: rows, type } = useRows(props);
  const placeOf = (index: number) => rows.slice(0, index).filter(({ entry }) => entry !== undefined).length;
  return (
    <Frame field={{ ...props, inherited: undefined }} kind="list">
      <Rows
        {...{ label, description, noun }}
        error={useError(props, false)}
        onAdd={() => type([...rows, { key: ++lastKey }])}
      >
        {rows.map(({ key, entry }, index) => (
          <div className={boxed ? "field-row field-box" : "field-row"} key={key}>
            <div className="grow field-stack">
              {children({
                label: `${words(noun)} ${index + 1}`,
                value: entry,
                path: pathTo(path, entry === undefined ? "new" : placeOf(index)),
                onChange: (next) => type(rows.with(index, { key, entry: next })),
              })}
            </div>
            <IconButton label={`Remove ${noun} ${index + 1}`} icon={X} onClick={() => type(rows.toSpliced(index, 1))} />
          </div>
        ))}
      </Rows>
    </Frame>
  );
}

type TextListProps = FieldProps<string[]> & { noun: string } & Pick<TextProps, "placeholder" | "code" | "suggestions">;

export const TextListField = ({ placeholder, code, suggestions, ...list }: TextListProps) => (
  <ListField {...list}>{(entry) => <TextField bare {...entry} {...{ placeholder, code, suggestions }} />}</ListField>
);

type Mapping = Record<string, string>;

function readPairs(pairs: Pair[]) {
  const mistake = pairs.map((_, index) => nameMistake(pairs, index)).find(Boolean);
  const named = pairs.filter(([name]) => name);
  if (mistake) return new Mistake(mistake);
  return named.length ? Object.fromEntries(named) : undefined;
}

/** Names with their values, such as environment variables. */
export function PairsField(props: FieldProps<Mapping> & { noun: string; names?: string[] }) {
  const { label, description, noun, names } = props;
  const value = Object.keys(props.value ?? {}).length ? props.value : undefined;
  const reading = { read: readPairs, spell: (mapping: Mapping): Pair[] => Object.entries(mapping) };
  const { typed, type, settle } = useTyped({ ...props, value }, reading, []);
  return (
    <Frame field={{ ...props, inherited: undefined }} kind="pairs">
      <Pairs
        {...{ label, description, noun, names }}
        error={useError(props)}
        pairs={typed}
        onChange={type}
        onLeave={settle}
      />
    </Frame>
  );
}
