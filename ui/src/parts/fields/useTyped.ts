import { useState } from "react";
import { same } from "../values";
import type { Bound } from "./binding";
import { Mistake, useHeldBack } from "./mistakes";
import type { Reading } from "./readings";

type Typing<Value, Typed> = { typed: Typed; passedOn: Value | undefined; settled: Value | undefined };

/**
 * Keeps what was typed for as long as it stands for the value. During a mistake the value goes back to what it was
 * when the field was entered, so that the 500 on the way to "500,00" is never left behind.
 */
export function useTyped<Value, Typed>(bound: Bound<Value>, { read, spell }: Reading<Value, Typed>, empty: Typed) {
  const value = bound.value ?? undefined;
  const [last, setLast] = useState<Typing<Value, Typed>>();
  const typing = last && same(last.passedOn, value) ? last : undefined;
  if (last && !typing) setLast(undefined);
  const typed = typing?.typed ?? (value === undefined ? empty : spell(value));
  const meaning = typing || value === undefined ? read(typed) : value;
  useHeldBack(Boolean(typing) && meaning instanceof Mistake);
  return {
    typed,
    mistake: meaning instanceof Mistake ? meaning.message : undefined,
    type(next: Typed) {
      const settled = typing ? typing.settled : value;
      const meant = read(next);
      const passedOn = meant instanceof Mistake ? settled : meant;
      setLast({ typed: next, passedOn, settled });
      if (!same(passedOn, value)) bound.onChange(passedOn);
    },
    settle: () => typing && setLast({ ...typing, settled: value }),
    restore() {
      setLast(undefined);
      bound.onChange(undefined);
    },
  };
}
