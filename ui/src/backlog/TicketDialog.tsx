import { Button, Checkbox, NativeSelect, SimpleGrid, TextInput } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { api, body, tell } from "../api/client";
import { Composer } from "../parts/Composer";
import { confirm, openLayer } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { InputFields, onlyDeclared, useInputsOf } from "../parts/InputFields";
import { EditingDialog } from "../parts/LeaveGuard";
import { changedFields } from "../parts/values";
import { AssigneeField } from "./AssigneeField";
import { COLUMN_CHOICES, type Column, inProject, ofTicket, type Ticket } from "./backlog";

function TicketDialog({ project, ticket, onDone }: { project: string; ticket?: Ticket; onDone: () => void }) {
  const first = {
    title: ticket?.title ?? "",
    description: ticket?.description ?? "",
    inputs: ticket?.inputs ?? {},
    column: ticket?.column ?? "todo",
    team: ticket?.team ?? null,
    agent: ticket?.agent ?? null,
    worktree: ticket?.worktree ?? false,
  };
  const [typed, change] = useSetState(first);
  const declared = useInputsOf(typed.team);
  const draft = typed.team === first.team ? typed : { ...typed, inputs: onlyDeclared(typed.inputs, declared) };
  const edited = changedFields(first, draft);

  function save() {
    if (!ticket) return body(api.POST("/api/tickets", { ...inProject(project), body: draft }));
    // Only what was edited, since a run, an agent or another person may change the rest while this is open.
    const assigned = "team" in edited || "agent" in edited ? { team: draft.team, agent: draft.agent } : {};
    return body(api.PATCH("/api/tickets/{ticket}", { ...ofTicket(ticket.id), body: { ...edited, ...assigned } }));
  }
  const remove = (id: string) =>
    confirm(`Delete ticket ${id}?`, "Its runs, and any work in its worktree, stay.", "Delete", async () => {
      const { note } = await body(api.DELETE("/api/tickets/{ticket}", ofTicket(id)));
      if (note) tell(note);
      onDone();
    });

  return (
    <EditingDialog
      title={ticket ? `Ticket ${ticket.id}` : "New ticket"}
      unsaved={Object.keys(edited).length > 0}
      onClose={onDone}
    >
      <Form
        verb={ticket ? "Save" : "Add"}
        send={save}
        onDone={onDone}
        disabled={!draft.title.trim()}
        beside={
          ticket && (
            <Button variant="default" mr="auto" onClick={() => remove(ticket.id)}>
              Delete…
            </Button>
          )
        }
      >
        <TextInput
          label="Title"
          data-autofocus={!ticket || undefined}
          value={draft.title}
          onChange={({ target }) => change({ title: target.value })}
        />
        <Composer label="Description" value={draft.description} onChange={(description) => change({ description })} />
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs">
          <AssigneeField label="Assigned to" none="Nobody yet" value={draft} onChange={change} />
          <NativeSelect
            label="Column"
            data={COLUMN_CHOICES}
            disabled={Boolean(ticket?.run)}
            value={draft.column}
            onChange={({ target }) => change({ column: target.value as Column })}
          />
        </SimpleGrid>
        <InputFields declared={declared} values={draft.inputs} onChange={(inputs) => change({ inputs })} />
        <Checkbox
          label="A worktree of its own, which keeps its work from run to run"
          checked={draft.worktree}
          onChange={({ target }) => change({ worktree: target.checked })}
        />
      </Form>
    </EditingDialog>
  );
}

export const openTicket = (project: string, ticket?: Ticket) =>
  openLayer((close) => <TicketDialog project={project} ticket={ticket} onDone={close} />);
