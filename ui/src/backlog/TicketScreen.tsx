import "./backlog.css";
import { Button, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { ChevronRight, Pencil, Play, Trash2 } from "lucide-react";
import { Link, useNavigate, useParams } from "react-router";
import { api, body } from "../api/client";
import { ProjectContext } from "../api/project";
import { Ago } from "../parts/Ago";
import { IconButton, Loaded, Pill } from "../parts/basics";
import { FactList } from "../parts/FactList";
import { baseName } from "../parts/format";
import { Markdown } from "../parts/Markdown";
import { ControlButton } from "../runs/controls";
import { Status, spentOf } from "../runs/standing";
import { AssigneeName } from "./AssigneeField";
import { COLUMNS, ofTicket, type Ticket, useTicket, useTickets } from "./backlog";
import { confirmDelete, openStart } from "./boardForms";
import { Hindrance } from "./Card";
import { SourceLink } from "./SourceLink";
import { openTicket } from "./TicketDialog";

function Runs({ ticket }: { ticket: Ticket }) {
  const runs = useQuery({
    queryKey: ["tickets", "one", ticket.id, "runs"],
    queryFn: () => body(api.GET("/api/tickets/{ticket}/runs", ofTicket(ticket.id))),
  });
  return (
    <section aria-label="Runs">
      <Title order={2}>Runs</Title>
      <Loaded query={runs}>
        {(all) =>
          all.length ? (
            <ul className="box list">
              {all.map((run) => (
                <li className="row wrap" key={run.id}>
                  <Status run={run} />
                  <Link className="plain clip ticket-run" to={`/runs/${run.id}`}>
                    {run.team}
                  </Link>
                  {run.id === ticket.lastRun?.id && run.keptWork[0] && (
                    <ControlButton name="merge" run={run} size="compact-xs" />
                  )}
                  <span className="muted fixed">{spentOf(run.usage)}</span>
                  <Ago when={run.createdAt} />
                </li>
              ))}
            </ul>
          ) : (
            <p className="text muted">It has not been started yet.</p>
          )
        }
      </Loaded>
    </section>
  );
}

function Related({ title, tickets }: { title: string; tickets: Ticket[] }) {
  return (
    tickets.length > 0 && (
      <section aria-label={title}>
        <Title order={2}>{title}</Title>
        <ul className="box list">
          {tickets.map(({ id, title, column }) => (
            <li className="row" key={id}>
              <span className="muted">#{id}</span>
              <Link className="plain clip grow" to={`/board/${id}`}>
                {title}
              </Link>
              <Pill tone={column === "done" ? "good" : "muted"}>{COLUMNS[column]}</Pill>
            </li>
          ))}
        </ul>
      </section>
    )
  );
}

function TicketPage({ ticket }: { ticket: Ticket }) {
  const { id, project, source } = ticket;
  const all = useTickets(project).data ?? [];
  const navigate = useNavigate();
  const wasStarted = Boolean(ticket.run ?? ticket.lastRun); // then its runs come before a long description
  const facts = {
    Column: COLUMNS[ticket.column],
    "Assigned to": <AssigneeName of={ticket} />,
    Source: source && <SourceLink source={source} />,
    Worktree: ticket.worktree && "Its own",
    Project: baseName(project),
    Added: <Ago when={ticket.createdAt} />,
    Inputs: Object.entries(ticket.inputs)
      .map((input) => input.join(": "))
      .join("\n"),
  };
  return (
    <>
      <div className="row">
        <Link className="plain muted" to="/board">
          Board
        </Link>
        <ChevronRight className="muted" />
        <span className="muted grow">#{id}</span>
        {!ticket.run && (
          <IconButton label="Delete" icon={Trash2} onClick={() => confirmDelete([ticket], () => navigate("/board"))} />
        )}
        <Button variant="default" leftSection={<Pencil />} onClick={() => openTicket({ project, ticket })}>
          Edit
        </Button>
        {!ticket.run && ticket.column !== "done" && (
          <Button leftSection={<Play />} onClick={() => openStart(ticket)}>
            Start…
          </Button>
        )}
      </div>
      <Title order={1} className="text">
        {ticket.title}
      </Title>
      <Hindrance ticket={ticket} />
      <div className="ticket-page">
        <aside className="box padded">
          <FactList facts={facts} />
        </aside>
        <div>
          {wasStarted && <Runs ticket={ticket} />}
          {ticket.description && (
            <div className="box padded">
              <Markdown>{ticket.description}</Markdown>
            </div>
          )}
          <Related title="Waits for" tickets={all.filter((each) => ticket.waitsFor.includes(each.id))} />
          <Related title="Holds up" tickets={all.filter((each) => each.waitingFor.includes(id))} />
          {!wasStarted && <Runs ticket={ticket} />}
        </div>
      </div>
    </>
  );
}

export default function TicketScreen() {
  const ticket = useTicket(useParams().ticket ?? "");
  return (
    <div className="screen">
      <Loaded query={ticket}>
        {(found) => (
          <ProjectContext value={found.project}>
            <TicketPage ticket={found} />
          </ProjectContext>
        )}
      </Loaded>
    </div>
  );
}
