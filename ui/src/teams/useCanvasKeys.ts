import { getHotkeyHandler, useHotkeys, useWindowEvent } from "@mantine/hooks";
import type { PointerEvent, RefObject } from "react";
import { unlessCovered } from "../parts/Dialog";
import { readClipping } from "./clipping";
import type { Actions } from "./useActions";
import type { Draft } from "./useDraft";

/** Returns the canvas's handlers. What changes the selected steps needs the focus there, not in a panel. */
export function useCanvasKeys(area: RefObject<HTMLElement | null>, actions: Actions, draft: Draft, locked: boolean) {
  const onCanvas = () => area.current?.contains(document.activeElement);
  /** A card that goes takes the focus with it. */
  const thenFocus = (act: () => void) => () => {
    act();
    area.current?.focus();
  };
  const remove = thenFocus(actions.remove);

  function copy(event: ClipboardEvent) {
    if (!onCanvas() || !actions.picked.length) return;
    event.preventDefault();
    event.clipboardData?.setData("text/plain", actions.copy());
    if (event.type === "cut" && !locked) remove();
  }
  useWindowEvent("copy", copy);
  useWindowEvent("cut", copy);
  useWindowEvent("paste", (event) => {
    const clipping = readClipping(event.clipboardData?.getData("text/plain") ?? "");
    const typing = document.activeElement?.matches("input, textarea");
    if (clipping && !typing && !locked) unlessCovered(thenFocus(() => actions.paste(undefined, clipping)))();
  });
  useHotkeys([
    ["mod+z", unlessCovered(draft.undo)],
    ["mod+shift+z", unlessCovered(draft.redo)],
    ["mod+y", unlessCovered(draft.redo)],
    ["escape", unlessCovered(() => actions.select(null))],
  ]);
  const onKeyDown = getHotkeyHandler([
    ["mod+a", actions.selectAll],
    ["mod+d", () => locked || actions.duplicate()],
    ["delete", () => locked || remove()],
    ["backspace", () => locked || remove()],
  ]);
  // React Flow keeps a click with Shift, and a drag, from moving the focus.
  const onPointerUpCapture = (event: PointerEvent) => event.button === 0 && !onCanvas() && area.current?.focus();
  return { onKeyDown, onPointerUpCapture };
}
