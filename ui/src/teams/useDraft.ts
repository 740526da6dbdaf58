// A team being edited, with its undo history and its standing towards its file.
import { useEffect, useState } from "react";
import type { Team } from "../canvas/team";
import { same } from "../parts/values";
import { forgetDraft, keepDraft, type Version } from "./keptDrafts";

/** Edits in a row under the same `gesture`, such as the letters of one field, are undone together. */
export type Edit = (change: (team: Team) => Team, gesture?: string) => void;

/** `seen` counts the changes of the file that it has taken in. So Undo never takes back somebody else's edit unasked. */
type Entry = {
  team: Team;
  seen: number;
  /** The file's text before the saves that followed it. Undo brings back a removed step's comments from that. */
  text?: string;
};
type Change = { before: Version; after: Version };
type History = { past: Entry[]; now: Entry; future: Entry[]; gesture?: string; file: Version; changes: Change[] };

const UNDO_STEPS = 200;

function advanced(last: History, now: Entry, gesture?: string): History {
  const past = gesture && gesture === last.gesture ? last.past : [...last.past.slice(-UNDO_STEPS), last.now];
  return { ...last, past, now, future: [], gesture };
}

function withTexts(last: History, textOf: (entry: Entry) => string | undefined): History {
  const change = (entry: Entry) => ({ ...entry, text: textOf(entry) });
  return { ...last, past: last.past.map(change), now: change(last.now), future: last.future.map(change) };
}

function noticing(history: History, after: Version): History {
  if (after.revision === history.file.revision) return history;
  const last = withTexts(history, () => undefined); // they lack what was written in the file since
  const { file: before, now, changes } = last;
  if (same(after.team, before.team)) return { ...last, file: after };
  const follows = now.seen === changes.length && same(now.team, before.team);
  return {
    ...last,
    file: after,
    changes: [...changes, { before, after }],
    now: follows ? { team: after.team, seen: now.seen + 1 } : now,
  };
}

/** The changes that the draft has yet to take in, as one. A save of its own between two of them keeps them apart. */
function unseen({ now, changes }: History) {
  const [first, ...later] = changes.slice(now.seen);
  if (!first) return undefined;
  const whole = { ...first, seen: now.seen + 1 };
  for (const { before, after } of later) {
    if (!same(before.team, whole.after.team)) break;
    Object.assign(whole, { after, seen: whole.seen + 1 });
  }
  return whole;
}

/** `key` is where unsaved edits outlast a reload. Only going to another address drops them. */
export function useDraft(key: string, first: { team: Team; base: Version }) {
  const [history, setHistory] = useState<History>({
    past: [],
    now: { team: first.team, seen: 0 },
    future: [],
    file: first.base,
    changes: [],
  });
  const { team } = history.now;
  const behind = unseen(history);
  const base = behind?.before ?? history.file;
  const unsaved = !same(team, history.file.team);
  useEffect(() => {
    if (unsaved) keepDraft(key, { team, base });
    else forgetDraft(key);
  }, [key, unsaved, team, base]);
  useEffect(() => {
    const address = location.pathname;
    return () => void (location.pathname === address || forgetDraft(key));
  }, [key]);

  const edit: Edit = (change, gesture) =>
    setHistory((last) => {
      const team = change(last.now.team);
      return same(team, last.now.team) ? last : advanced(last, { ...last.now, team }, gesture);
    });
  return {
    team,
    edit,
    unsaved,
    behind,
    /** The version of the file that the draft rests on. */
    base,
    earlierText: history.now.text,
    canUndo: history.past.length > 0,
    canRedo: history.future.length > 0,
    undo: () =>
      setHistory((last) => {
        const [now, past] = [last.past.at(-1), last.past.slice(0, -1)];
        return now ? { ...last, past, now, future: [last.now, ...last.future], gesture: undefined } : last;
      }),
    redo: () =>
      setHistory((last) => {
        const [now, ...future] = last.future;
        return now ? { ...last, past: [...last.past, last.now], now, future, gesture: undefined } : last;
      }),
    discard: () => setHistory((last) => advanced(last, { team: last.file.team, seen: last.changes.length })),
    notice: (file: Version) => setHistory((last) => noticing(last, file)),
    /** Takes this draft as merged with `behind`, unless it was edited meanwhile. Only a choice is a step to undo. */
    catchUp: (merged: Team, chosen: boolean) =>
      setHistory((last) => {
        if (last.now.team !== team || last.now.seen !== history.now.seen || !behind) return last;
        const now = { ...last.now, team: merged, seen: behind.seen };
        return chosen ? advanced(last, now) : { ...last, now };
      }),
    /** This draft has become `file`. What was typed during the save stays, unsaved. */
    saved: (file: Version) =>
      setHistory((last) => {
        const now = { team: last.now.team === team ? file.team : last.now.team, seen: last.changes.length };
        return { ...withTexts(last, ({ text }) => text ?? last.file.text), file, now, gesture: undefined };
      }),
  };
}
export type Draft = ReturnType<typeof useDraft>;
