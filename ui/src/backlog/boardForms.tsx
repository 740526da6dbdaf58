// The board's ways to start, assign and delete tickets.
import { Checkbox, NativeSelect } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { useState } from "react";
import { api, body, type Schemas, tell } from "../api/client";
import { ProjectContext } from "../api/project";
import { confirm, openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { ChoiceField, Columns, NumberField } from "../parts/fields";
import { useOnPhone } from "../parts/phone";
import { type AtEnd, AtEndField } from "../runs/landingForms";
import { HANDOFFS } from "../runs/NewRun";
import { AssigneeField, NOBODY } from "./AssigneeField";
import { COLUMN_CHOICES, type Column, inProject, named, ofTicket, type Ticket, useRequestId } from "./backlog";

const MAX_PARALLEL = 50;

function StartForm({ ticket, onDone }: { ticket: Ticket; onDone: () => void }) {
  const [who, assign] = useState({ team: ticket.team, agent: ticket.agent });
  const [handoff, setHandoff] = useState(useOnPhone() ? "manual" : "");
  const [worktree, setWorktree] = useState(ticket.worktree);
  const anyway = ticket.waitingFor.length > 0;
  const id = useRequestId();
  const start = { ...who, id, worktree, anyway, handoff: (handoff || null) as Schemas["StartTicket"]["handoff"] };
  return (
    <Form
      verb={anyway ? "Start anyway" : "Start"}
      send={() => body(api.POST("/api/tickets/{ticket}/start", { ...ofTicket(ticket.id), body: start }))}
      onDone={onDone}
      disabled={!who.team && !who.agent}
    >
      <p className="text">{ticket.title}</p>
      {anyway && (
        <p className="text toned" data-tone="warn">
          It waits for #{ticket.waitingFor.join(", #")}. Started now, it lacks that work.
        </p>
      )}
      <AssigneeField label="Assigned to" none="Choose…" value={who} onChange={assign} />
      <NativeSelect
        label="Hand-off"
        data={HANDOFFS}
        value={handoff}
        onChange={({ target }) => setHandoff(target.value)}
      />
      <Checkbox
        label="In the ticket's worktree"
        disabled={ticket.worktree}
        checked={worktree}
        onChange={({ target }) => setWorktree(target.checked)}
      />
    </Form>
  );
}

export const openStart = (ticket: Ticket) =>
  openDialog(`Start ticket ${ticket.id}`, (close) => (
    <ProjectContext value={ticket.project}>
      <StartForm ticket={ticket} onDone={close} />
    </ProjectContext>
  ));

function BatchForm({ project, tickets, onDone }: { project: string; tickets: Ticket[]; onDone: () => void }) {
  const [order, change] = useSetState({ ...NOBODY, column: "todo" as Column, parallel: 3 });
  const [atEnd, setAtEnd] = useState<AtEnd>("wait");
  const chosen = { id: useRequestId(), tickets: tickets.map(({ id }) => id) };
  const ending = {
    finish: atEnd === "finish" || atEnd === "merge",
    merge: atEnd === "merge",
    watch: atEnd === "watch",
  };
  const batch = { ...order, ...chosen, ...ending };
  return (
    <Form
      verb="Start"
      send={() => body(api.POST("/api/tickets/batch", { ...inProject(project), body: batch }))}
      onDone={onDone}
    >
      <p className="text muted">
        Tickets start from the top, each in a worktree. One that waits for another starts once that work is merged. A
        run that needs you frees its place.
      </p>
      <Columns>
        {!tickets.length && (
          <ChoiceField
            label="Column"
            options={COLUMN_CHOICES.filter(({ value }) => value !== "done")}
            value={order.column}
            onChange={(column) => change({ column })}
          />
        )}
        <NumberField
          required
          label="At a time"
          min={1}
          max={MAX_PARALLEL}
          value={order.parallel}
          onChange={(parallel) => change({ parallel })}
        />
      </Columns>
      <AssigneeField label="For unassigned tickets" none="Leave them" value={order} onChange={change} />
      <AtEndField withPullRequests="watch" value={atEnd} onChange={setAtEnd} />
    </Form>
  );
}

/** With no tickets given, it asks for a column. */
export const openBatch = (project: string, tickets: Ticket[] = []) =>
  openDialog(`Work through ${tickets.length ? named(tickets) : "a column"}`, (close) => (
    <BatchForm project={project} tickets={tickets} onDone={close} />
  ));

function AssignForm({ tickets, onDone }: { tickets: Ticket[]; onDone: () => void }) {
  const [change, assign] = useState(NOBODY);
  const send = () => body(api.PATCH("/api/tickets", { body: { tickets: tickets.map(({ id }) => id), change } }));
  return (
    <Form verb={change.team || change.agent ? "Assign" : "Unassign"} send={send} onDone={onDone}>
      <AssigneeField label="Assigned to" none="Nobody" value={change} onChange={assign} />
    </Form>
  );
}

export const openAssign = (tickets: Ticket[]) =>
  openDialog(`Assign ${named(tickets)}`, (close) => <AssignForm tickets={tickets} onDone={close} />);

export const confirmDelete = (tickets: Ticket[], onDone?: () => void) =>
  confirm(`Delete ${named(tickets)}?`, "Runs, and any work in a worktree, stay.", "Delete", async () => {
    const deleted = await body(api.POST("/api/tickets/delete", { body: { tickets: tickets.map(({ id }) => id) } }));
    const notes = deleted.filter(({ note }) => note).map(({ id, note }) => `Ticket ${id}: ${note}`);
    if (notes.length) tell(notes.join("\n"));
    onDone?.();
  });
