// The fields of every form. What a field passes on is what it shows.
import "./fields.css";

export { type Bound, type Fault, Faults, type FieldProps, neverUnset, partsOf, useFault } from "./binding";
export { ChoiceField, type Option, SwitchField } from "./choices";
export { Columns, Fold, Group, howMany, summary } from "./layout";
export { ListField, TextListField } from "./lists";
export { FlagsField, NamedField, PairsField } from "./mappings";
export { HeldBack, Mistake, pointAtMistake, reveal, useHeldBack, useHeldBackCount } from "./mistakes";
export { DurationField, JsonField, MoneyField, NumberField, TextField, TokensField } from "./typed";
