// The board's ways to start and to import tickets.
import { Checkbox, Input, NativeSelect, NumberInput, SimpleGrid } from "@mantine/core";
import { useSetState } from "@mantine/hooks";
import { useState } from "react";
import { api, body, type Schemas, tell } from "../api/client";
import { Form } from "../parts/Form";
import { counted } from "../parts/format";
import { useOnPhone } from "../parts/phone";
import { type AtEnd, AtEndField } from "../runs/landingForms";
import { HANDOFFS } from "../runs/NewRun";
import { AssigneeField, NOBODY } from "./AssigneeField";
import { COLUMN_CHOICES, type Column, inProject, ofTicket, type Ticket } from "./backlog";

type InProject = { project: string; onDone: () => void };

export function StartForm({ ticket, onDone }: { ticket: Ticket; onDone: () => void }) {
  const [who, assign] = useState({ team: ticket.team, agent: ticket.agent });
  const [handoff, setHandoff] = useState(useOnPhone() ? "manual" : "");
  const [worktree, setWorktree] = useState(ticket.worktree);
  const start = { ...who, worktree, handoff: (handoff || null) as Schemas["StartTicket"]["handoff"] };
  return (
    <Form
      verb="Start"
      send={() => body(api.POST("/api/tickets/{ticket}/start", { ...ofTicket(ticket.id), body: start }))}
      onDone={onDone}
      disabled={!who.team && !who.agent}
    >
      <p className="text">{ticket.title}</p>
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

export function BatchForm({ project, onDone }: InProject) {
  const [order, change] = useSetState({ ...NOBODY, column: "todo" as Column, parallel: 3 });
  const [atEnd, setAtEnd] = useState<AtEnd>("wait");
  const batch = { ...order, finish: atEnd !== "wait", merge: atEnd === "merge" };
  return (
    <Form
      verb="Start"
      send={() => body(api.POST("/api/tickets/batch", { ...inProject(project), body: batch }))}
      onDone={onDone}
    >
      <p className="text muted">Each ticket gets a worktree. A run that needs you frees its place.</p>
      <SimpleGrid cols={2} spacing="xs">
        <NativeSelect
          label="Column"
          data={COLUMN_CHOICES.filter(({ value }) => value !== "done")}
          value={order.column}
          onChange={({ target }) => change({ column: target.value as Column })}
        />
        <NumberInput
          label="At a time"
          min={1}
          hideControls
          value={order.parallel || ""}
          onChange={(parallel) => change({ parallel: Number(parallel) })}
        />
      </SimpleGrid>
      <AssigneeField label="For unassigned tickets" none="Leave them" value={order} onChange={change} />
      <AtEndField value={atEnd} onChange={setAtEnd} />
    </Form>
  );
}

export function ImportForm({ project, onDone }: InProject) {
  const [file, setFile] = useState<File>();
  const [options, change] = useSetState({ ...NOBODY, column: null as Column | null, worktree: false });
  async function send() {
    const params = { query: { project, ...options } };
    const added = await body(api.POST("/api/tickets/import", { params, body: "", bodySerializer: () => file }));
    tell(`Imported ${counted(added.new, "ticket")}; ${added.tickets.length - added.new} were there already.`);
  }
  return (
    <Form verb="Import" send={send} onDone={onDone} disabled={!file}>
      <Input.Wrapper
        size="xs"
        label="JSON file"
        id="ticket-file"
        description="A list of tickets, or an export from GitHub, GitLab, Jira or Trello."
      >
        <input id="ticket-file" type="file" onChange={({ target }) => setFile(target.files?.[0])} />
      </Input.Wrapper>
      <AssigneeField label="For unassigned tickets" none="Nobody yet" value={options} onChange={change} />
      <NativeSelect
        label="For tickets of unknown state"
        data={[{ value: "", label: "Tell me about them" }, ...COLUMN_CHOICES]}
        value={options.column ?? ""}
        onChange={({ target }) => change({ column: (target.value || null) as Column | null })}
      />
      <Checkbox
        label="A worktree for each ticket"
        checked={options.worktree}
        onChange={({ target }) => change({ worktree: target.checked })}
      />
    </Form>
  );
}
