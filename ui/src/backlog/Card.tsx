import { useDraggable } from "@dnd-kit/react";
import { ActionIcon, Checkbox, Menu } from "@mantine/core";
import { Ellipsis, GitBranch, Hourglass, Play } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { Link } from "react-router";
import { IconButton, Pill, Sentence } from "../parts/basics";
import { Gist } from "../parts/Markdown";
import { ControlButton } from "../runs/controls";
import { Status } from "../runs/standing";
import { AssigneeName } from "./AssigneeField";
import { COLUMN_CHOICES, type Ticket, useBatch } from "./backlog";
import { confirmDelete, openStart } from "./boardForms";
import { dropTarget } from "./dropping";
import { cardToward, spotToward } from "./moves";
import { sourceName } from "./SourceLink";
import { openTicket } from "./TicketDialog";
import { useBoard } from "./useBoard";

const WAITS_SHOWN = 2;

export function MoveItems({ tickets }: { tickets: Ticket[] }) {
  const { move } = useBoard();
  return COLUMN_CHOICES.filter(({ value }) => tickets.some(({ column }) => column !== value)).map(
    ({ value, label }) => (
      <Menu.Item
        key={value}
        onClick={() => move(tickets, { column: value, side: value === "done" ? "above" : "below" })}
      >
        Move to {label}
      </Menu.Item>
    ),
  );
}

function CardMenu({ ticket }: { ticket: Ticket }) {
  const { move } = useBoard();
  const { project, column } = ticket;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon className="on-hover" aria-label={`More for ticket ${ticket.id}`}>
          <Ellipsis />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item onClick={() => openTicket({ project, ticket })}>Edit…</Menu.Item>
        {!ticket.run && (
          <>
            <Menu.Divider />
            <Menu.Item onClick={() => move([ticket], { column, side: "above" })}>Move to the top</Menu.Item>
            <Menu.Item onClick={() => move([ticket], { column, side: "below" })}>Move to the bottom</Menu.Item>
            <MoveItems tickets={[ticket]} />
            <Menu.Divider />
            <Menu.Item onClick={() => confirmDelete([ticket])}>Delete…</Menu.Item>
          </>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

/** Why it does not move. A batch's word on a run holds only while that run rests where it was left. */
export function Hindrance({ ticket }: { ticket: Ticket }) {
  const item = useBatch(ticket.project).data?.items.find(({ run }) => run && run === ticket.run?.id);
  const problem = ticket.run ? !ticket.run.moving && item?.problem : ticket.column !== "done" && ticket.problem;
  return (
    problem && (
      <p className="text toned" data-tone="bad">
        <Sentence text={problem} />
      </p>
    )
  );
}

function Standing({ ticket }: { ticket: Ticket }) {
  const batch = useBatch(ticket.project).data;
  const isQueued = batch?.items.some((item) => item.ticket === ticket.id && !item.run && !item.problem);
  const run = ticket.run ?? ticket.lastRun;
  const waits = ticket.run || ticket.column === "done" ? [] : ticket.waitingFor;
  return (
    <>
      {waits.length > 0 && (
        <Pill tone="warn">
          <Hourglass />
          Waits for {waits.length > WAITS_SHOWN ? `${waits.length} tickets` : `#${waits.join(", #")}`}
        </Pill>
      )}
      {isQueued && !ticket.run && <Pill>Queued</Pill>}
      {run && (
        <Link className="plain fixed" to={`/runs/${run.id}`}>
          <Status run={run} />
        </Link>
      )}
    </>
  );
}

export function Card({ ticket }: { ticket: Ticket }) {
  const board = useBoard();
  const { id, column, run, lastRun } = ticket;
  const drag = useDraggable({ id, data: { ticket }, disabled: Boolean(run) });
  const title = useRef<HTMLAnchorElement>(null);
  const { wanted, goTo } = board;
  useEffect(() => {
    if (wanted !== id) return;
    title.current?.focus();
    goTo(undefined);
  }, [wanted, id, goTo]);

  function onKeyDown(event: KeyboardEvent) {
    const { key, shiftKey } = event;
    if (event.altKey || event.ctrlKey || event.metaKey || !/^(Arrow.+|[xX ])$/.test(key)) return;
    event.preventDefault();
    if (!key.startsWith("Arrow")) return board.toggle(ticket, shiftKey);
    if (!shiftKey) return goTo(cardToward(key, ticket, board.lanes)?.id);
    const moving = board.movingWith(ticket);
    const spot = !run && spotToward(key, ticket, board.lanes, moving);
    if (!spot) return;
    board.move(moving, spot);
    board.showColumn(spot.column);
    queueMicrotask(() => goTo(id)); // once the card is in its new place
  }

  return (
    <div className="ticket-place" {...dropTarget(column, id)}>
      <div
        className="box ticket"
        ref={drag.ref}
        data-selected={board.isSelected(ticket) || undefined}
        data-dragged={drag.isDragSource || undefined}
      >
        <div className="row">
          <Checkbox
            className="on-hover"
            size="xs"
            aria-label={`Select ticket ${id}`}
            checked={board.isSelected(ticket)}
            onChange={({ nativeEvent }) => board.toggle(ticket, (nativeEvent as MouseEvent).shiftKey)}
          />
          <span className="muted clip grow">
            #{id}
            {ticket.source && ticket.source.kind !== "other" && ` · ${sourceName(ticket.source)}`}
          </span>
          {!run && column !== "done" && (
            <IconButton
              className="on-hover"
              label={`Start ticket ${id}`}
              icon={Play}
              onClick={() => openStart(ticket)}
            />
          )}
          <CardMenu ticket={ticket} />
        </div>
        <Link
          className="plain ticket-title"
          ref={title}
          to={`/board/${id}`}
          draggable={false}
          aria-describedby="board-keys"
          onKeyDown={onKeyDown}
        >
          {ticket.title}
        </Link>
        <div className="row wrap">
          {(ticket.worktree || (run ?? lastRun)?.branch) && (
            <GitBranch className="muted" role="img" aria-label="Has a worktree" />
          )}
          <span className="muted clip ticket-assignee">
            <AssigneeName of={ticket} />
          </span>
          <Standing ticket={ticket} />
        </div>
        {lastRun?.keptWork[0] && (
          <div className="row wrap">
            <Link className="plain toned grow" data-tone="warn" to={`/runs/${lastRun.id}`}>
              Its run left work unmerged
            </Link>
            <ControlButton name="merge" run={lastRun} size="compact-xs" />
          </div>
        )}
        {run?.question && (
          <p className="text muted clip ticket-question">
            <Gist text={run.question.text} />
          </p>
        )}
        <Hindrance ticket={ticket} />
      </div>
    </div>
  );
}
