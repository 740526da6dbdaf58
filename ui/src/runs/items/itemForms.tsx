// What a person can do with one item.
import { control, type Item, type Run } from "../../api/runs";
import { confirm, openDialog } from "../../parts/dialogs";
import { Form } from "../../parts/Form";
import { Discarding, useReason } from "../goingBackForms";
import { told } from "../steeringForms";
import { addressOf } from "./statuses";

function RetryForm({ run, item, onDone }: { run: Run; item: Item; onDone: () => void }) {
  const { text, reason } = useReason();
  const send = () => told(control(run.id, "retry-item", { step: addressOf(item), text }));
  return (
    <Form verb="Retry" send={send} onDone={onDone}>
      <p className="text">It starts over, from the run's files as they are now.</p>
      {reason}
    </Form>
  );
}

export const retryItem = (run: Run, item: Item) =>
  openDialog(`Retry ${item.id}`, (close) => <RetryForm run={run} item={item} onDone={close} />);

export const dropItem = (run: Run, item: Item) =>
  confirm(
    `Drop ${item.id}?`,
    "The run goes on without it and the items that come after it. Its work stays saved.",
    "Drop",
    () => told(control(run.id, "drop-item", { step: addressOf(item) })),
  );

export function takeItem(run: Run, item: Item) {
  const send = () => told(control(run.id, "take-item", { step: addressOf(item) }));
  openDialog(`Take the work of ${item.id}`, (close) =>
    item.inPlaceOf ? (
      <Discarding run={run} way={{ action: "take", step: item.step }} verb="Take it" send={send} onDone={close}>
        <p className="text">The work of {item.inPlaceOf} is taken out again, with all that was built on it.</p>
      </Discarding>
    ) : (
      <Form verb="Take it" send={send} onDone={close}>
        <p className="text">It skips its remaining steps, and is merged if the check passes on the result.</p>
      </Form>
    ),
  );
}
