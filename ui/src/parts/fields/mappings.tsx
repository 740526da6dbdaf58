// Values under names of the person's choosing.
import { Autocomplete } from "@mantine/core";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../basics";
import { type FlagValue, nameMistake, type Pair, Pairs, type PairsProps, parseFlag, spellFlag } from "../Pairs";
import { type Bound, type FieldProps, pathTo } from "./binding";
import { Frame, useError } from "./Frame";
import { Mistake, useMistake } from "./mistakes";
import { newRowKey, Rows } from "./Rows";
import { useTyped } from "./useTyped";

const unlessEmpty = <Value,>(bound: Bound<Value>): Bound<Value> => ({
  ...bound,
  value: typeof bound.value === "object" && Object.keys(bound.value ?? {}).length ? bound.value : undefined,
});

type PairedProps<Value> = FieldProps<Value> & Pick<PairsProps, "noun" | "names">;
type Pairing<Value> = Pick<PairsProps, "fresh" | "repeats"> & {
  kind: string;
  toPairs: (value: Value) => Pair[];
  fromPairs: (pairs: Pair[]) => Value;
};

function PairedField<Value>({
  kind,
  toPairs,
  fromPairs,
  fresh,
  repeats,
  ...props
}: PairedProps<Value> & Pairing<Value>) {
  const { label, description, noun, names } = props;
  function read(pairs: Pair[]) {
    const mistake = pairs.map((_, index) => nameMistake(pairs, index, { fresh, repeats })).find(Boolean);
    const named = pairs.filter(([name]) => name);
    if (mistake) return new Mistake(mistake);
    return named.length ? fromPairs(named) : undefined;
  }
  const { typed, type, settle } = useTyped(unlessEmpty(props), { read, spell: toPairs }, []);
  return (
    <Frame field={{ ...props, inherited: undefined }} kind={kind}>
      <Pairs
        {...{ label, description, noun, names, fresh, repeats }}
        error={useError(props)}
        pairs={typed}
        onChange={type}
        onLeave={settle}
      />
    </Frame>
  );
}

/** Names with their texts, such as environment variables. */
export const PairsField = (props: PairedProps<Record<string, string>>) => (
  <PairedField
    {...props}
    kind="pairs"
    toPairs={(texts) => Object.entries(texts).map(([name, text]) => [name, String(text)])}
    fromPairs={Object.fromEntries}
  />
);

/** Flags with their values, in order. With `repeats`, as in a condition, a flag may come twice. */
export const FlagsField = (props: Omit<PairedProps<[string, FlagValue][]>, "noun"> & { repeats?: boolean }) => (
  <PairedField
    {...props}
    kind="flags"
    noun="flag"
    fresh="true"
    toPairs={(flags) => flags.map(([name, value]) => [name, spellFlag(value)])}
    fromPairs={(pairs) => pairs.map(([name, text]): [string, FlagValue] => [name, parseFlag(text)])}
  />
);

type NameProps = NamedProps<never>["name"] & {
  path: string;
  value: string;
  mistake?: string;
  onChange: (name: string) => void;
};

/** It also shows what is wrong with the member as a whole. */
function NameInput({ path, mistake, suggestions = [], ...input }: NameProps) {
  const { error, ...validity } = useMistake(mistake);
  const found = useError({ path }, false);
  return <Autocomplete {...input} {...validity} autoCapitalize="off" data={suggestions} error={error ?? found} />;
}

type Named<Member> = { key: number; name: string; member?: Member };

function nameMistakeOf<Member>(rows: Named<Member>[], index: number) {
  const pairs = rows.map(({ name, member }): Pair => [name, member === undefined ? "" : "something"]);
  return nameMistake(pairs, index);
}

type NamedProps<Member> = FieldProps<Record<string, Member>> & {
  noun: string;
  /** What each member's name is called, and an example of one. */
  name: { label: string; placeholder: string; suggestions?: string[] };
  children: (member: Bound<Member>, name: string) => ReactNode;
};

/** Groups of fields, each under a name of the person's choosing. */
export function NamedField<Member extends object>(props: NamedProps<Member>) {
  const { label, description, noun, path, children } = props;
  function read(rows: Named<Member>[]) {
    const mistake = rows.map((_, index) => nameMistakeOf(rows, index)).find(Boolean);
    const named = rows.filter(({ name }) => name).map(({ name, member }) => [name, member ?? {}]);
    if (mistake) return new Mistake(mistake);
    return named.length ? (Object.fromEntries(named) as Record<string, Member>) : undefined;
  }
  const spell = (members: Record<string, Member>) =>
    Object.entries(members).map(([name, member], index): Named<Member> => ({ key: -index, name, member }));
  const { typed: rows, type, settle } = useTyped(unlessEmpty(props), { read, spell }, []);
  return (
    <Frame field={{ ...props, inherited: undefined }} kind="named">
      <Rows
        {...{ label, description, noun }}
        error={useError(props, false)}
        onAdd={() => type([...rows, { key: newRowKey(), name: "" }])}
        onLeave={settle}
      >
        {rows.map((row, index) => (
          <div className="field-row field-box" key={row.key}>
            <div className="grow field-stack">
              <NameInput
                {...props.name}
                path={pathTo(path, row.name)}
                value={row.name}
                mistake={nameMistakeOf(rows, index)}
                onChange={(name) => type(rows.with(index, { ...row, name }))}
              />
              {children(
                {
                  value: row.member,
                  path: pathTo(path, row.name),
                  onChange: (member) => type(rows.with(index, { ...row, member })),
                },
                row.name,
              )}
            </div>
            <IconButton
              label={`Remove ${noun} ${row.name || index + 1}`}
              icon={X}
              onClick={() => type(rows.toSpliced(index, 1))}
            />
          </div>
        ))}
      </Rows>
    </Frame>
  );
}
