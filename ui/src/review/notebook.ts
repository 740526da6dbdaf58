// What this browser keeps of a person's review of one run.
import { useLocalStorage } from "@mantine/hooks";
import type { placeOf } from "./diffs";

export type Comment = ReturnType<typeof placeOf> & {
  id: number;
  text: string;
  /** The step or item whose own diff it was written on. */
  step?: string;
};

export type Notebook = {
  /** The two latest versions of the run's work that were looked at, and the one that comments were last sent on. */
  seen?: string;
  seenBefore?: string;
  commentedOn?: string;
  /** Each viewed file's stamp. */
  viewed: Record<string, string>;
  /** Not yet sent. */
  comments: Comment[];
  summary: string;
};

const BLANK: Notebook = { viewed: {}, comments: [], summary: "" };

const keyOf = (run: string) => `review ${run}`;

/** The follow-up that a review has started goes on from the same look and the same marks. */
export const handOn = ({ seen, viewed }: Notebook, followUp: string) =>
  localStorage.setItem(keyOf(followUp), JSON.stringify({ ...BLANK, seen, viewed, commentedOn: seen }));

export function useNotebook(run: string) {
  const [notebook, set] = useLocalStorage({
    key: keyOf(run),
    defaultValue: BLANK,
    getInitialValueInEffect: false,
  });
  const note = (change: (last: Notebook) => Partial<Notebook>) => set((last) => ({ ...last, ...change(last) }));
  return [notebook, note] as const;
}

export type Note = ReturnType<typeof useNotebook>[1];
