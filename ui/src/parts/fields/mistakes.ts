// Text that stands for no value. It stays in its field, and holds back whatever would save it.
import { createContext, use, useEffect, useReducer, useState } from "react";

export class Mistake {
  constructor(readonly message: string) {}
}

type Control = HTMLInputElement | HTMLTextAreaElement;

/** Is told 1 when a field below starts to show what its document does not hold, and -1 when that ends. */
export const HeldBack = createContext((_change: number) => {});
export const useHeldBackCount = () => useReducer((count: number, change: number) => count + change, 0);

export function useHeldBack(held: boolean) {
  const count = use(HeldBack);
  useEffect(() => {
    if (!held) return;
    count(1);
    return () => count(-1);
  }, [held, count]);
}

/** A text on its way to being right is not scolded: the message waits until the field is left, or its form is sent. */
export function useMistake(message: string | undefined) {
  const [shown, setShown] = useState(false);
  if (shown && !message) setShown(false);
  return {
    error: shown ? message : undefined,
    ref: (control: Control | null) => control?.setCustomValidity(message ?? ""),
    onBlur: () => setShown(true),
    onInvalid: () => setShown(true),
  };
}

export function reveal(element: HTMLElement) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "center" });
}

/** Shows every mistake and goes to the first. Whatever saves must stop if there is one. */
export function pointAtMistake(within: ParentNode = document) {
  const [first] = [...within.querySelectorAll<Control>("input, textarea")].filter((each) => !each.checkValidity());
  if (first) reveal(first);
  return first !== undefined;
}
