// Dialogs that anything may open, one above the other.
import { Fragment, type ReactNode, useSyncExternalStore } from "react";
import { Dialog } from "./Dialog";
import { Form } from "./Form";

let open: { key: number; element: ReactNode }[] = [];
let keys = 0;
let changed = () => {};

export function openLayer(render: (close: () => void) => ReactNode) {
  const key = keys++;
  function close() {
    open = open.filter((each) => each.key !== key);
    changed();
  }
  open = [...open, { key, element: render(close) }];
  changed();
}

export function openDialog(title: string, render: (close: () => void) => ReactNode, size: string | number = "md") {
  openLayer((close) => (
    <Dialog title={title} size={size} onClose={close}>
      {render(close)}
    </Dialog>
  ));
}

export function confirm(title: string, consequence: string, verb: string, send: () => Promise<unknown>) {
  openDialog(title, (close) => (
    <Form verb={verb} send={send} onDone={close} destructive focused>
      <p className="text">{consequence}</p>
    </Form>
  ));
}

function subscribe(listener: () => void) {
  changed = listener;
  return () => {};
}

export function Dialogs() {
  return useSyncExternalStore(subscribe, () => open).map(({ key, element }) => (
    <Fragment key={key}>{element}</Fragment>
  ));
}
