// Lists.
import { Button } from "@mantine/core";
import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../basics";
import { words } from "../format";
import { type Bound, type FieldProps, pathTo } from "./binding";
import { Frame, useError } from "./Frame";
import { newRowKey, Rows } from "./Rows";
import { TextField, type TextProps } from "./typed";
import { useTyped } from "./useTyped";

const ROWS_AT_A_TIME = 30;

type Row<Entry> = { key: number; entry?: Entry };

/** A row keeps its key while others come and go, so that its half-typed text stays with it. */
function useRows<Entry>(bound: Bound<Entry[]>) {
  const value = Array.isArray(bound.value) && bound.value.length ? bound.value : undefined;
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
  /** What a new or an emptied row holds, where such a row is an entry too. */
  fresh?: Entry;
  children: (entry: Bound<Entry> & { label: string }) => ReactNode;
};

/** A row that is left empty is no entry. */
export function ListField<Entry>(props: ListProps<Entry>) {
  const { label, description, noun, boxed, fresh, path, children } = props;
  const { typed: rows, type } = useRows(props);
  // Each row is drawn again at every key, so a long list unfolds in parts. A row that was just added always shows.
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  const isShown = (key: number, index: number) => index < shown || key > 0;
  const hidden = rows.filter(({ key }, index) => !isShown(key, index)).length;
  const placeOf = (index: number) => rows.slice(0, index).filter(({ entry }) => entry !== undefined).length;
  return (
    <Frame field={{ ...props, inherited: undefined }} kind="list">
      <Rows
        {...{ label, description, noun }}
        error={useError(props, false)}
        onAdd={() => type([...rows, { key: newRowKey(), entry: fresh }])}
      >
        {rows.map(({ key, entry }, index) =>
          !isShown(key, index) ? (
            index === shown && (
              <Button
                key="more"
                variant="subtle"
                size="compact-xs"
                my={4}
                onClick={() => setShown(shown + ROWS_AT_A_TIME)}
              >
                Show more ({hidden})
              </Button>
            )
          ) : (
            <div className={boxed ? "field-row field-box" : "field-row"} key={key}>
              <div className="grow field-stack">
                {children({
                  label: `${words(noun)} ${index + 1}`,
                  value: entry,
                  path: pathTo(path, entry === undefined ? "new" : placeOf(index)),
                  onChange: (next) => type(rows.with(index, { key, entry: next ?? fresh })),
                })}
              </div>
              <IconButton
                label={`Remove ${noun} ${index + 1}`}
                icon={X}
                onClick={() => type(rows.toSpliced(index, 1))}
              />
            </div>
          ),
        )}
      </Rows>
    </Frame>
  );
}

type TextListProps = FieldProps<string[]> & { noun: string } & Pick<TextProps, "placeholder" | "code" | "suggestions">;

export const TextListField = ({ placeholder, code, suggestions, ...list }: TextListProps) => (
  <ListField {...list}>{(entry) => <TextField bare {...entry} {...{ placeholder, code, suggestions }} />}</ListField>
);
