// Plain data, as forms and drafts hold it.
export type Values = Record<string, unknown>;

export const isTable = (value: unknown): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export const without = <T extends Values>(values: T, ...names: string[]) =>
  Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name))) as T;

export const changedFields = <T extends Values>(before: T, after: T) =>
  Object.fromEntries(Object.entries(after).filter(([name, value]) => !same(value, before[name]))) as Partial<T>;
