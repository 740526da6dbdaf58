// The fields of every form. What a field passes on is what it shows.
import "./fields.css";

export { type Bound, type Fault, Faults, type FieldProps, partsOf } from "./binding";
export { ChoiceField, type Option, SwitchField } from "./choices";
export { Columns, Fold, Group } from "./layout";
export { ListField, PairsField, TextListField } from "./lists";
export { pointAtMistake } from "./mistakes";
export { DurationField, MoneyField, NumberField, TextField, TokensField } from "./typed";
