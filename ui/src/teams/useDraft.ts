import { useState } from "react";
import type { Team } from "../canvas/team";
import { same } from "../parts/values";

/** Edits in a row under the same `gesture`, such as the letters of one field, are undone together. */
export type Edit = (change: (team: Team) => Team, gesture?: string) => void;
type History = { past: Team[]; team: Team; future: Team[]; gesture?: string };

const UNDO_STEPS = 200;

export function useDraft(first: Team) {
  const [history, setHistory] = useState<History>({ past: [], team: first, future: [] });
  const edit: Edit = (change, gesture) =>
    setHistory((last) => {
      const team = change(last.team);
      if (same(team, last.team)) return last;
      const past = gesture && gesture === last.gesture ? last.past : [...last.past.slice(-UNDO_STEPS), last.team];
      return { past, team, future: [], gesture };
    });
  const undo = () =>
    setHistory((last) => {
      const team = last.past.at(-1);
      return team ? { past: last.past.slice(0, -1), team, future: [last.team, ...last.future] } : last;
    });
  const redo = () =>
    setHistory((last) => {
      const [team, ...future] = last.future;
      return team ? { past: [...last.past, last.team], team, future } : last;
    });
  return { team: history.team, edit, undo, redo, canUndo: history.past.length > 0, canRedo: history.future.length > 0 };
}
