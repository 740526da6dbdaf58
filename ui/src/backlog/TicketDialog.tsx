import { MultiSelect } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { useMemo } from "react";
import { api, body } from "../api/client";
import { ProjectContext } from "../api/project";
import { Composer } from "../parts/Composer";
import { openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { ChoiceField, Columns, SwitchField, TextField } from "../parts/fields";
import { InputFields, onlyDeclared, useInputsOf } from "../parts/InputFields";
import { EditingDialog } from "../parts/LeaveGuard";
import { AssigneeField } from "./AssigneeField";
import { COLUMN_CHOICES, inProject, ofTicket, type Ticket, useRequestId, useTickets } from "./backlog";
import { editsOf } from "./edits";

const TITLE_LENGTH = 500;
const MATCHES_SHOWN = 20;

const draftOf = (ticket?: Ticket) => ({
  title: ticket?.title ?? "",
  description: ticket?.description ?? "",
  inputs: ticket?.inputs ?? {},
  column: ticket?.column ?? "todo",
  team: ticket?.team ?? null,
  agent: ticket?.agent ?? null,
  worktree: ticket?.worktree ?? false,
  watch: ticket?.watch ?? false,
  waitsFor: ticket?.waitsFor ?? [],
});

type Props = { project: string; ticket?: Ticket; onAdded?: (ticket: Ticket) => void };

function WaitsField({
  project,
  ticket,
  value,
  onChange,
}: Props & { value: string[]; onChange: (ids: string[]) => void }) {
  const all = useTickets(project).data;
  const options = useMemo(
    () =>
      all
        ?.filter(({ id, column }) => id !== ticket?.id && (column !== "done" || value.includes(id)))
        .map(({ id, title }) => ({ value: id, label: `#${id} ${title}` })),
    [all, ticket, value],
  );
  return (
    <MultiSelect
      label="Waits for"
      description="It starts once these are done, and builds on their work."
      size="xs"
      searchable
      hidePickedOptions
      limit={MATCHES_SHOWN}
      nothingFoundMessage="No such ticket"
      data={options}
      value={value}
      onChange={onChange}
    />
  );
}

function TicketDialog({ project, ticket, onAdded, onDone }: Props & { onDone: () => void }) {
  const first = draftOf(ticket);
  const [typed, change] = useSetState(first);
  const declared = useInputsOf(typed.team);
  const draft = typed.team === first.team ? typed : { ...typed, inputs: onlyDeclared(typed.inputs, declared) };
  const request = useRequestId();
  const update = (stored: Ticket) =>
    body(api.PATCH("/api/tickets/{ticket}", { ...ofTicket(stored.id), body: editsOf(draftOf(stored), draft) }));

  async function add() {
    const added = await body(api.POST("/api/tickets", { ...inProject(project), body: { ...draft, id: request } }));
    // An earlier try whose answer was lost may have added it, before the last edits.
    const isBehind = Object.keys(editsOf(draftOf(added), draft)).length > 0;
    onAdded?.(isBehind ? await update(added) : added);
  }

  return (
    <EditingDialog
      title={ticket ? `Ticket ${ticket.id}` : "New ticket"}
      unsaved={Object.keys(editsOf(first, draft)).length > 0}
      onClose={onDone}
    >
      <Form
        verb={ticket ? "Save" : "Add"}
        send={ticket ? () => update(ticket) : add}
        onDone={onDone}
        disabled={!draft.title.trim() || draft.title.length > TITLE_LENGTH}
      >
        <TextField
          label="Title"
          focused
          error={draft.title.length > TITLE_LENGTH && `Keep it to ${TITLE_LENGTH} characters, and put the rest below.`}
          value={draft.title}
          onChange={(title = "") => change({ title })}
        />
        <Composer label="Description" value={draft.description} onChange={(description) => change({ description })} />
        <Columns>
          <AssigneeField label="Assigned to" none="Nobody yet" value={draft} onChange={change} />
          <ChoiceField
            label="Column"
            options={COLUMN_CHOICES}
            disabled={Boolean(ticket?.run)}
            value={draft.column}
            onChange={(column) => change({ column })}
          />
        </Columns>
        <InputFields declared={declared} values={draft.inputs} onChange={(inputs) => change({ inputs })} />
        <WaitsField
          project={project}
          ticket={ticket}
          value={draft.waitsFor}
          onChange={(waitsFor) => change({ waitsFor })}
        />
        <SwitchField
          label="A worktree of its own"
          description="It keeps the ticket's work from one run to the next."
          value={draft.worktree}
          onChange={(worktree) => change({ worktree })}
        />
        <SwitchField
          label="Open a pull request, and watch it until it is merged"
          value={draft.watch}
          onChange={(watch) => change({ watch })}
        />
      </Form>
    </EditingDialog>
  );
}

export const openTicket = (props: Props) =>
  openLayer((close) => (
    <ProjectContext value={props.project}>
      <TicketDialog {...props} onDone={close} />
    </ProjectContext>
  ));
