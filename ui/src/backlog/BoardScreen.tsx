import "./backlog.css";
import { Button, CloseButton, Menu, TextInput } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { Download, ListVideo, Plus, Search, SquareKanban } from "lucide-react";
import { useRef } from "react";
import { api, body } from "../api/client";
import { useProject } from "../api/project";
import { Empty, IconButton, Loaded, Screen, Sentence } from "../parts/basics";
import { Fold } from "../parts/fields";
import { counted } from "../parts/format";
import { FirstProject } from "../shell/ProjectMenu";
import { COLUMNS, inProject, type Ticket, useBatch, useTickets } from "./backlog";
import { confirmDelete, openAssign, openBatch } from "./boardForms";
import { MoveItems } from "./Card";
import { openImport } from "./ImportDialog";
import { Lanes } from "./Lanes";
import { openTicket } from "./TicketDialog";
import { BoardContext, useBoard, useBoardState } from "./useBoard";

const NONE: Ticket[] = [];
const PROBLEMS_SHOWN = 20;

function Progress({ project, all }: { project: string; all: Ticket[] }) {
  const batch = useBatch(project).data;
  const stopping = useMutation({ mutationFn: () => body(api.DELETE("/api/tickets/batch", inProject(project))) });
  if (!batch) return null;
  const hindered = new Set(
    all.filter((each) => !each.run && (each.problem || each.waitingFor.length)).map(({ id }) => id),
  );
  const unstarted = batch.items.filter(({ ticket, run, problem }) => problem && !run && hindered.has(ticket));
  const started = batch.items.filter(({ run }) => run).length;
  const waiting = Object.keys(batch.waiting).length;
  const what = batch.tickets.length ? "the chosen tickets" : COLUMNS[batch.column];
  const progress = batch.stopped
    ? `No more will start. Those at work are still ${batch.merge ? "merged" : "finished"} at their end.`
    : `Working through ${what}, ${batch.parallel} at a time: ${started} of ${batch.items.length} started${waiting ? `, ${waiting} waiting for others to be merged` : ""}.`;
  return (
    (!batch.over || unstarted.length > 0) && (
      <div className="box batch">
        {!batch.over && (
          <div className="row" role="status">
            <span className="grow">{progress}</span>
            {!batch.stopped && (
              <Button variant="default" loading={stopping.isPending} onClick={() => stopping.mutate()}>
                Start no more
              </Button>
            )}
          </div>
        )}
        {unstarted.length > 0 && (
          <Fold title={`${counted(unstarted.length, "ticket")} could not start`}>
            {unstarted.slice(0, PROBLEMS_SHOWN).map(({ ticket, problem }) => (
              <p className="text" key={ticket}>
                <span className="muted">#{ticket}</span> <Sentence text={problem ?? ""} />
              </p>
            ))}
          </Fold>
        )}
      </div>
    )
  );
}

function SearchField() {
  const { search, setSearch } = useBoard();
  const input = useRef<HTMLInputElement>(null);
  useHotkeys([["/", () => input.current?.focus()]]);
  return (
    <TextInput
      className="board-search"
      ref={input}
      type="search"
      aria-label="Search tickets"
      placeholder="Search"
      leftSection={<Search />}
      value={search}
      onChange={({ target }) => setSearch(target.value)}
    />
  );
}

function SelectionBar() {
  const { project, selected, selectNone } = useBoard();
  useHotkeys(
    [["Escape", ({ target }) => (target as Element).closest("[role=dialog], [role=menu]") || selectNone()]],
    [],
  );
  return (
    <section className="box row selection" aria-label="Selected tickets">
      <b className="fixed">{selected.length} selected</b>
      <Button onClick={() => openBatch(project, selected)}>Start…</Button>
      <Button variant="default" onClick={() => openAssign(selected)}>
        Assign…
      </Button>
      <Menu position="top">
        <Menu.Target>
          <Button variant="default">More</Button>
        </Menu.Target>
        <Menu.Dropdown>
          <MoveItems tickets={selected} />
          <Menu.Divider />
          <Menu.Item onClick={() => confirmDelete(selected)}>Delete…</Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <CloseButton aria-label="Select none" onClick={selectNone} />
    </section>
  );
}

function Board({ project }: { project: string }) {
  const tickets = useTickets(project);
  const board = useBoardState(project, tickets.data ?? NONE);
  function onAdded({ id, column }: Ticket) {
    board.setSearch("");
    board.showColumn(column);
    board.goTo(id);
  }
  const tools = (
    <>
      {Boolean(tickets.data?.length) && <SearchField />}
      <IconButton label="Import tickets" icon={Download} onClick={() => openImport(project)} />
      <Button variant="default" leftSection={<ListVideo />} onClick={() => openBatch(project)}>
        Work through…
      </Button>
      <Button leftSection={<Plus />} onClick={() => openTicket({ project, onAdded })}>
        New ticket
      </Button>
    </>
  );
  return (
    <BoardContext value={board}>
      <Screen title="Board" tools={tools}>
        <Progress project={project} all={tickets.data ?? NONE} />
        <Loaded query={tickets}>
          {(all) =>
            all.length ? (
              <Lanes />
            ) : (
              <Empty icon={SquareKanban} title="No tickets yet">
                Add or import some, give each to a team or an agent, and start one or a whole column.
              </Empty>
            )
          }
        </Loaded>
        {board.selected.length > 0 && <SelectionBar />}
      </Screen>
    </BoardContext>
  );
}

export default function BoardScreen() {
  const project = useProject();
  return project ? (
    <Board key={project} project={project} />
  ) : (
    <Screen title="Board">
      <FirstProject />
    </Screen>
  );
}
