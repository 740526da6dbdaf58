// Editing a list of items, or adding to it. One item is unfolded at a time, so that 200 stay quick and readable.
import { Button, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, body, type Schemas } from "../../api/client";
import { type Item, of, type Run } from "../../api/runs";
import { IconButton } from "../../parts/basics";
import { openLayer } from "../../parts/dialogs";
import { Form } from "../../parts/Form";
import { EditingDialog } from "../../parts/LeaveGuard";
import { same } from "../../parts/values";
import { told } from "../steeringForms";

type Draft = Schemas["ItemsRequest"]["items"][number];
type FieldsProps = { draft: Draft; ids: string[]; onChange: (part: Draft) => void; onRemove: () => void };

function Fields({ draft, ids, onChange, onRemove }: FieldsProps) {
  return (
    <Stack gap="xs" py={4}>
      <Textarea
        label="Task"
        autoFocus
        data-autofocus
        autosize
        maxRows={10}
        value={draft.task ?? ""}
        onChange={({ target }) => onChange({ task: target.value })}
      />
      <div className="row item-fields">
        <TextInput
          flex={1}
          label="Id"
          placeholder="Made from its task"
          value={draft.id ?? ""}
          onChange={({ target }) => onChange({ id: target.value || null })}
        />
        <TagsInput
          flex={2}
          label="After"
          limit={20}
          data={ids.filter((id) => id !== draft.id)}
          value={draft.after ?? []}
          onChange={(after) => onChange({ after })}
        />
        <IconButton label="Remove the item" icon={Trash2} onClick={onRemove} />
      </div>
    </Stack>
  );
}

type Props = { run: Run; step: string; items?: Item[]; onDone: () => void };

function ListDialog({ run, step, items, onDone }: Props) {
  const standing = items?.filter(({ status }) => status !== "dropped");
  const [first] = useState<Draft[]>(
    standing?.map(({ id, task, after, inputs, provider, model }) => ({ id, task, after, inputs, provider, model })) ?? [
      {},
    ],
  );
  const [drafts, setDrafts] = useState(first);
  const [unfolded, unfold] = useState(items ? undefined : 0);
  const path = items ? "/api/runs/{run}/set-items" : "/api/runs/{run}/add-items";
  const send = () => told(body(api.POST(path, { ...of(run.id), body: { step, items: drafts } })));
  const others = items ? [] : run.items.filter((each) => each.step === step);
  const ids = [...new Set([...others, ...drafts].flatMap(({ id }) => id || []))];
  function add() {
    setDrafts([...drafts, {}]);
    unfold(drafts.length);
  }
  function remove(index: number) {
    const gone = drafts[index]?.id;
    const without = (draft: Draft) => ({ ...draft, after: draft.after?.filter((id) => id !== gone) });
    setDrafts(drafts.toSpliced(index, 1).map(without));
    unfold(undefined);
  }
  return (
    <EditingDialog title={items ? "Edit the list" : "Add items"} unsaved={!same(first, drafts)} onClose={onDone}>
      <Form
        verb={items ? "Save the list" : "Add"}
        send={send}
        onDone={onDone}
        disabled={!items && !drafts.length}
        beside={
          <Button variant="default" mr="auto" leftSection={<Plus />} onClick={add}>
            Another item
          </Button>
        }
      >
        <div className="box item-drafts">
          {drafts.map((draft, index) => (
            <fieldset key={index} aria-label={`Item ${index + 1}`}>
              {index === unfolded ? (
                <Fields
                  draft={draft}
                  ids={ids}
                  onChange={(part) => setDrafts(drafts.with(index, { ...draft, ...part }))}
                  onRemove={() => remove(index)}
                />
              ) : (
                <button type="button" className="row" onClick={() => unfold(index)}>
                  <span className="muted fixed">{index + 1}</span>
                  <span className="grow clip">{draft.task || draft.id || "No task yet"}</span>
                  {Boolean(draft.after?.length) && <span className="muted clip">after {draft.after?.join(", ")}</span>}
                </button>
              )}
            </fieldset>
          ))}
        </div>
        {items && <p className="text muted">Saving starts nothing. Resume the run when the list is right.</p>}
      </Form>
    </EditingDialog>
  );
}

/** Without `items`, what is typed is added to the list. */
export const editItems = (run: Run, step: string, items?: Item[]) =>
  openLayer((close) => <ListDialog run={run} step={step} items={items} onDone={close} />);
