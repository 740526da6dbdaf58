// What a person can do with one item, or with a list of them.
import { Button, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { control, type Item, of, type Run } from "../api/runs";
import { IconButton } from "../parts/basics";
import { confirm, openDialog, openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { EditingDialog } from "../parts/LeaveGuard";
import { same } from "../parts/values";
import { Discarding, useReason } from "./goingBackForms";
import { told } from "./steeringForms";

type Draft = Schemas["ItemsRequest"]["items"][number];

export const addressOf = ({ step, id }: Pick<Item, "step" | "id">) => `${step}/${id}`;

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

type ListProps = { run: Run; step: string; items?: Item[]; onDone: () => void };

function ListDialog({ run, step, items, onDone }: ListProps) {
  const standing = items?.filter(({ status }) => status !== "dropped");
  const [first] = useState<Draft[]>(
    standing?.map(({ id, task, after, inputs, provider, model }) => ({ id, task, after, inputs, provider, model })) ?? [
      {},
    ],
  );
  const [drafts, setDrafts] = useState(first);
  const path = items ? "/api/runs/{run}/set-items" : "/api/runs/{run}/add-items";
  const send = () => told(body(api.POST(path, { ...of(run.id), body: { step, items: drafts } })));
  const others = items ? [] : run.items.filter((each) => each.step === step);
  const ids = [...new Set([...others, ...drafts].flatMap(({ id }) => id || []))];
  const change = (index: number, part: Draft) => setDrafts(drafts.with(index, { ...drafts[index], ...part }));
  return (
    <EditingDialog
      title={`${items ? "The items of" : "Add items to"} ${step}`}
      unsaved={!same(first, drafts)}
      onClose={onDone}
    >
      <Form
        verb={items ? "Save the list" : "Add"}
        send={send}
        onDone={onDone}
        disabled={!items && !drafts.length}
        beside={
          <Button variant="default" mr="auto" leftSection={<Plus />} onClick={() => setDrafts([...drafts, {}])}>
            Another item
          </Button>
        }
      >
        {drafts.map((draft, index) => (
          <Stack key={index} gap="xs" className="box padded" role="group" aria-label={`Item ${index + 1}`}>
            <Textarea
              label="Task"
              autosize
              maxRows={10}
              value={draft.task ?? ""}
              onChange={({ target }) => change(index, { task: target.value })}
            />
            <div className="row item-fields">
              <TextInput
                flex={1}
                label="Id"
                placeholder="Made from its task"
                value={draft.id ?? ""}
                onChange={({ target }) => change(index, { id: target.value || null })}
              />
              <TagsInput
                flex={2}
                label="After"
                data={ids.filter((id) => id !== draft.id)}
                value={draft.after ?? []}
                onChange={(after) => change(index, { after })}
              />
              <IconButton label="Remove the item" icon={Trash2} onClick={() => setDrafts(drafts.toSpliced(index, 1))} />
            </div>
          </Stack>
        ))}
        {items && <p className="text muted">Saving starts nothing. Resume the run when the list is right.</p>}
      </Form>
    </EditingDialog>
  );
}

/** Without `items`, what is typed is added to the list. */
export const editItems = (run: Run, step: string, items?: Item[]) =>
  openLayer((close) => <ListDialog run={run} step={step} items={items} onDone={close} />);
