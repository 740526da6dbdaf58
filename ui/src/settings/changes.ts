// What a person has changed in a settings file, kept apart from what others change in it meanwhile.
import { isTable, same, type Values } from "../parts/values";

const keysOf = (...tables: Values[]) => Object.keys(Object.assign({}, ...tables));
const tableOf = (value: unknown) => (isTable(value) ? value : {});

/** Both sides' edits of `base`. Where both changed one value, mine holds: it is the one on the screen. */
export function merged(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (same(base, theirs)) return mine;
  if (same(base, mine) || same(mine, theirs)) return theirs;
  if (isTable(theirs) && (mine === undefined || isTable(mine))) {
    const [before, ours] = [tableOf(base), tableOf(mine)];
    const parts = keysOf(ours, theirs).map((key) => [key, merged(before[key], ours[key], theirs[key])]);
    const kept = parts.filter(([, part]) => part !== undefined);
    return kept.length || mine ? Object.fromEntries(kept) : undefined;
  }
  if (!Array.isArray(theirs) || !(mine === undefined || Array.isArray(mine))) return mine;
  const has = (list: unknown, entry: unknown) => Array.isArray(list) && list.some((each) => same(each, entry));
  const kept = (mine ?? []).filter((entry) => has(theirs, entry) || !has(base, entry));
  return [...kept, ...theirs.filter((entry) => !has(base, entry) && !has(mine, entry))];
}

/** A JSON merge patch: tables merge, and null takes a key out. */
export function mergePatch(before: Values, after: Values): Values {
  const changes = keysOf(before, after).flatMap((key) => {
    const [old, next] = [before[key], after[key]];
    if (!isTable(old) || !isTable(next)) return same(old, next) ? [] : [[key, next ?? null]];
    const inner = mergePatch(old, next);
    return Object.keys(inner).length ? [[key, inner]] : [];
  });
  return Object.fromEntries(changes);
}

/** The value without what is at that place in it. */
export function withoutPart(value: unknown, [key, ...deeper]: (string | number)[]): unknown {
  if (key === undefined) return undefined;
  if (isTable(value)) return { ...value, [key]: withoutPart(value[key], deeper) };
  if (!Array.isArray(value)) return value;
  return value
    .map((entry, at) => (at === key ? withoutPart(entry, deeper) : entry))
    .filter((each) => each !== undefined);
}

export const partAt = (value: unknown, location: (string | number)[]) =>
  location.reduce<unknown>((part, key) => (part as Values | undefined)?.[key], value);
