// Fields that are typed into.
import { Textarea, TextInput } from "@mantine/core";
import { type ChangeEvent, type KeyboardEvent, type ReactNode, useId, useState } from "react";
import type { Values } from "../values";
import type { FieldProps } from "./binding";
import { Frame, useError } from "./Frame";
import { Mistake, useMistake } from "./mistakes";
import { duration, JSON_OBJECT, money, type Range, type Reading, TEXT, tokens, whole } from "./readings";
import { useTyped } from "./useTyped";

export type TypedProps<Value> = FieldProps<Value> & {
  placeholder?: string;
  /** An empty field is a mistake, so `onChange` never empties the value. */
  required?: boolean;
  /** The label is only read out, as in the rows of a list. */
  bare?: boolean;
  focused?: boolean;
  /** What Reset does, where that is more than emptying this field. */
  onRestore?: () => void;
  /** The field is left, or Enter is pressed in it. */
  onLeave?: () => void;
};

type Looks = { kind: string; lines?: boolean; code?: boolean; sign?: ReactNode; suggestions?: string[] };

function TypedField<Value>(props: TypedProps<Value> & Looks & { reading: Reading<Value> }) {
  const { label, description, inherited, reading, required, bare, suggestions } = props;
  const read = (text: string) => (required && !text.trim() ? new Mistake("Fill this in.") : reading.read(text));
  const { typed, mistake, type, settle, restore } = useTyped(props, { ...reading, read }, "");
  const { error, onBlur, ...validity } = useMistake(mistake);
  const found = useError(props);
  const list = useId();
  // A field of one line would drop the line breaks of a text that it is given.
  const [lines, setLines] = useState(props.lines);
  if (!lines && typed.includes("\n")) setLines(true);
  const control = {
    ...validity,
    ...(bare ? { "aria-label": label } : { label }),
    description,
    error: error ?? found,
    value: typed,
    placeholder: (inherited != null && reading.spell(inherited)) || props.placeholder,
    disabled: props.disabled,
    leftSection: props.sign,
    classNames: { input: props.code ? "mono" : undefined },
    "data-autofocus": props.focused || undefined,
    ...(props.code && { spellCheck: false, autoCapitalize: "off", autoCorrect: "off" }),
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => type(target.value),
    onBlur() {
      onBlur();
      settle();
      props.onLeave?.();
    },
    onKeyDown: ({ key }: KeyboardEvent) => key === "Enter" && props.onLeave?.(),
  };
  return (
    <Frame field={props} kind={props.kind} onRestore={props.onRestore ?? restore}>
      {lines ? (
        <Textarea {...control} autosize maxRows={8} />
      ) : (
        <TextInput {...control} autoComplete="off" list={suggestions && list} />
      )}
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </Frame>
  );
}

export type TextProps = TypedProps<string> &
  Pick<Looks, "lines" | "code" | "suggestions"> & { reading?: Reading<string> };
type AmountProps = TypedProps<number> & Range;

export const TextField = (props: TextProps) => <TypedField kind="text" reading={TEXT} {...props} />;

export const JsonField = (props: TypedProps<Values>) => (
  <TypedField {...props} kind="json" lines code reading={JSON_OBJECT} />
);

/** A whole number. */
export const NumberField = (props: AmountProps) => <TypedField {...props} kind="whole" reading={whole(props)} />;

export const TokensField = (props: AmountProps) => <TypedField {...props} kind="tokens" reading={tokens(props)} />;

/** US dollars. */
export const MoneyField = (props: AmountProps) => (
  <TypedField {...props} kind="money" sign="$" reading={money(props)} />
);

const SECONDS_IN = { seconds: 1, hours: 3600, days: 86_400 };

/** `unit` is that of the value. The text always names its own. */
export const DurationField = ({ unit = "seconds", ...props }: AmountProps & { unit?: keyof typeof SECONDS_IN }) => (
  <TypedField {...props} kind={unit} reading={duration(props, SECONDS_IN[unit])} />
);
