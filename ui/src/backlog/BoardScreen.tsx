import "./backlog.css";
import { Button, Title, UnstyledButton } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Download, GitBranch, ListVideo, Play, Plus, SquareKanban } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, body } from "../api/client";
import { useProject } from "../api/project";
import { Empty, IconButton, Loaded, Pill, Screen } from "../parts/basics";
import { openDialog } from "../parts/dialogs";
import { ControlButton } from "../runs/controls";
import { Status } from "../runs/standing";
import { FirstProject } from "../shell/ProjectMenu";
import { COLUMNS, type Column, inProject, ofTicket, type Ticket, useBatch, useTickets } from "./backlog";
import { BatchForm, ImportForm, StartForm } from "./boardForms";
import { openTicket } from "./TicketDialog";

const DRAGGED = "application/x-teamrun-ticket";
const PAGE = 50;

function Card({ ticket, note }: { ticket: Ticket; note?: { problem: string | null } }) {
  const run = ticket.run ?? ticket.lastRun;
  const start = () => openDialog(`Start ticket ${ticket.id}`, (close) => <StartForm ticket={ticket} onDone={close} />);
  return (
    <li
      className="box ticket"
      draggable={!ticket.run}
      onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED, ticket.id)}
    >
      <UnstyledButton className="text" onClick={() => openTicket(ticket.project, ticket)}>
        <span className="muted">#{ticket.id}</span> <b>{ticket.title}</b>
      </UnstyledButton>
      <div className="row wrap">
        {(ticket.worktree || run?.branch) && <GitBranch className="muted" role="img" aria-label="Has a worktree" />}
        <span className="muted clip grow">{ticket.team ?? ticket.agent ?? "Unassigned"}</span>
        {note && !note.problem && !ticket.run && <Pill>Queued</Pill>}
        {run && (
          <Link className="plain fixed" to={`/runs/${run.id}`}>
            <Status run={run} />
          </Link>
        )}
        {!ticket.run && ticket.column !== "done" && (
          <IconButton label={`Start ticket ${ticket.id}`} icon={Play} onClick={start} />
        )}
      </div>
      {!ticket.run && run?.keptWork[0] && (
        <div className="row wrap">
          <Link className="plain toned grow" data-tone="warn" to={`/runs/${run.id}`}>
            Its run left work unmerged
          </Link>
          <ControlButton name="merge" run={run} size="compact-xs" />
        </div>
      )}
      {ticket.run?.question && <p className="muted clip">{ticket.run.question.text}</p>}
      {note?.problem && ticket.column !== "done" && (
        <p className="text toned" data-tone="bad">
          {note.problem}
        </p>
      )}
    </li>
  );
}

function Lane({ project, column, tickets }: { project: string; column: Column; tickets: Ticket[] }) {
  const [shown, setShown] = useState(PAGE);
  const notes = useBatch(project).data?.items.filter((item) => item.problem || !item.run);
  const moving = useMutation({
    mutationFn: (id: string) => body(api.PATCH("/api/tickets/{ticket}", { ...ofTicket(id), body: { column } })),
  });
  return (
    <section
      className="lane"
      aria-label={COLUMNS[column]}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED) && event.preventDefault()}
      onDrop={({ dataTransfer }) => moving.mutate(dataTransfer.getData(DRAGGED))}
    >
      <Title order={2}>
        {COLUMNS[column]} <span className="muted">{tickets.length}</span>
      </Title>
      <ul>
        {(column === "done" ? tickets.toReversed() : tickets).slice(0, shown).map((ticket) => (
          <Card key={ticket.id} ticket={ticket} note={notes?.find((item) => item.ticket === ticket.id)} />
        ))}
      </ul>
      {tickets.length > shown && (
        <Button variant="default" onClick={() => setShown(shown + PAGE)}>
          Show more
        </Button>
      )}
    </section>
  );
}

function Progress({ project }: { project: string }) {
  const batch = useBatch(project).data;
  const stopping = useMutation({ mutationFn: () => body(api.DELETE("/api/tickets/batch", inProject(project))) });
  if (!batch || batch.over) return null;
  return (
    <div className="box padded row" role="status">
      <span className="grow">
        Working through {COLUMNS[batch.column]}, {batch.parallel} at a time:{" "}
        {batch.items.filter((item) => item.run).length} of {batch.items.length} started.
      </span>
      <Button variant="default" loading={stopping.isPending} onClick={() => stopping.mutate()}>
        Start no more
      </Button>
    </div>
  );
}

function Board({ project }: { project: string }) {
  const tickets = useTickets(project);
  const open = (title: string, Fields: typeof BatchForm) => () =>
    openDialog(title, (close) => <Fields project={project} onDone={close} />);
  const tools = (
    <>
      <IconButton label="Import tickets" icon={Download} onClick={open("Import tickets", ImportForm)} />
      <Button variant="default" leftSection={<ListVideo />} onClick={open("Work through a column", BatchForm)}>
        Work through…
      </Button>
      <Button leftSection={<Plus />} onClick={() => openTicket(project)}>
        New ticket
      </Button>
    </>
  );
  return (
    <Screen title="Board" tools={tools}>
      <Progress project={project} />
      <Loaded query={tickets}>
        {(all) =>
          all.length ? (
            <div className="lanes">
              {(Object.keys(COLUMNS) as Column[]).map((column) => (
                <Lane key={column} project={project} column={column} tickets={all.filter((t) => t.column === column)} />
              ))}
            </div>
          ) : (
            <Empty icon={SquareKanban} title="No tickets yet">
              Add or import some, give each to a team or an agent, and start one or a whole column.
            </Empty>
          )
        }
      </Loaded>
    </Screen>
  );
}

export default function BoardScreen() {
  const project = useProject();
  return project ? (
    <Board project={project} />
  ) : (
    <Screen title="Board">
      <FirstProject />
    </Screen>
  );
}
