// How a field is tied to its place in a document, and to what the service finds wrong there.
import { createContext, type ReactNode, use } from "react";
import { isTable } from "../values";

export type Bound<Value> = {
  value: Value | null | undefined;
  /** `undefined` leaves the value out. `path` names the innermost field that changed. */
  onChange: (value: Value | undefined, path?: string) => void;
  /** Its keys from the top of the document, such as `budget.tokens`. */
  path?: string;
  /** What holds while the value is left out. */
  inherited?: Value | null;
  /** Where that comes from, such as "your settings", unless it is a plain default. */
  from?: string;
};

export type FieldProps<Value> = Bound<Value> & {
  label: string;
  description?: ReactNode;
  error?: ReactNode;
  disabled?: boolean;
};

export const pathTo = (path: string | undefined, key: PropertyKey) => (path ? `${path}.${String(key)}` : String(key));

/** Binds each key of an object. The other keys pass through untouched, and an emptied object is left out. */
export function partsOf<Whole extends object>({ value, onChange, path, inherited, from }: Bound<Whole>) {
  return <Key extends keyof Whole>(key: Key): Bound<NonNullable<Whole[Key]>> => ({
    value: value?.[key] ?? undefined,
    inherited: inherited?.[key] ?? undefined,
    from,
    path: pathTo(path, key),
    onChange(part, changed = pathTo(path, key)) {
      const whole = { ...(isTable(value) && value), [key]: part };
      onChange(Object.values(whole).some((each) => each != null) ? (whole as Whole) : undefined, changed);
    },
  });
}

/** For a value that is never left out: `empty` takes its place. */
export const neverUnset = <Value>(bound: Bound<Value>, empty: Value): Bound<Value> => ({
  ...bound,
  onChange: (value, path) => bound.onChange(value ?? empty, path),
});

export type Fault = { path: string; message: string };

/** Each field below shows the faults of its own path. */
export const Faults = createContext<Fault[]>([]);

/** `nested` also takes the faults of the value's parts, where those have no field of their own. */
export function useFault(path: string | undefined, nested = false) {
  const own = use(Faults).filter((fault) => fault.path === path || (nested && fault.path.startsWith(`${path}.`)));
  return own.map((fault) => fault.message).join(" ") || undefined;
}
