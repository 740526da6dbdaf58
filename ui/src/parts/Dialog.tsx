import { Modal, type ModalProps } from "@mantine/core";
import { useEffect, useEffectEvent } from "react";

const layers: object[] = [];

/** For a shortcut that must not act on what lies under a dialog or a menu. */
export const unlessCovered = (act: () => void) => () =>
  document.querySelector('[role="dialog"], [role="menu"]') || act();

/** A modal that is open while it is rendered. Escape closes only the top layer, an open menu first. */
export function Dialog({ onClose, ...rest }: Omit<ModalProps, "opened">) {
  const close = useEffectEvent(onClose);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    function onKey(event: KeyboardEvent) {
      if (event.key !== "Escape" || event.isComposing || layers.at(-1) !== onKey) return;
      if (document.querySelector('[role="menu"], [role="dialog"] [data-expanded]')) return;
      event.stopImmediatePropagation();
      close();
    }
    layers.push(onKey);
    window.addEventListener("keydown", onKey, true);
    return () => {
      layers.splice(layers.indexOf(onKey), 1);
      window.removeEventListener("keydown", onKey, true);
      opener?.focus();
    };
  }, []);
  // React would pass a nested form's submit up through the portal.
  return (
    <Modal
      opened
      onClose={onClose}
      closeOnEscape={false}
      closeOnClickOutside={false}
      onSubmit={(event) => event.stopPropagation()}
      {...rest}
    />
  );
}
