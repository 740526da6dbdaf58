import { Button, Checkbox, NativeSelect, SimpleGrid, TextInput } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { api, body, tell } from "../api/client";
import { Composer } from "../parts/Composer";
import { confirm, openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { AssigneeField } from "./AssigneeField";
import { COLUMN_CHOICES, type Column, inProject, ofTicket, type Ticket } from "./backlog";

function TicketForm({ project, ticket, onDone }: { project: string; ticket?: Ticket; onDone: () => void }) {
  const [draft, change] = useSetState({
    title: ticket?.title ?? "",
    description: ticket?.description ?? "",
    column: ticket?.column ?? "todo",
    team: ticket?.team ?? null,
    agent: ticket?.agent ?? null,
    worktree: ticket?.worktree ?? false,
  });

  function save() {
    if (!ticket) return body(api.POST("/api/tickets", { ...inProject(project), body: draft }));
    // Its run may move it while this is open.
    const column = draft.column === ticket.column ? null : draft.column;
    return body(api.PATCH("/api/tickets/{ticket}", { ...ofTicket(ticket.id), body: { ...draft, column } }));
  }
  const remove = (id: string) =>
    confirm(`Delete ticket ${id}?`, "Its runs, and any work in its worktree, stay.", "Delete", async () => {
      const { note } = await body(api.DELETE("/api/tickets/{ticket}", ofTicket(id)));
      if (note) tell(note);
      onDone();
    });

  return (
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
      <Checkbox
        label="A worktree of its own, which keeps its work from run to run"
        checked={draft.worktree}
        onChange={({ target }) => change({ worktree: target.checked })}
      />
    </Form>
  );
}

export const openTicket = (project: string, ticket?: Ticket) =>
  openDialog(
    ticket ? `Ticket ${ticket.id}` : "New ticket",
    (close) => <TicketForm project={project} ticket={ticket} onDone={close} />,
    "lg",
  );
