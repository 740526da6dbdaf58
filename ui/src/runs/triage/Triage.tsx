// What Inbox and Runs share: filters above, the list, and beside it the run at the cursor.
import "../runs.css";
import "./triage.css";
import { Title } from "@mantine/core";
import { useLocalStorage, useWindowEvent } from "@mantine/hooks";
import { PanelRightClose, PanelRightOpen, SearchX } from "lucide-react";
import { type MouseEvent, type ReactNode, useState } from "react";
import type { Run } from "../../api/runs";
import { Empty, IconButton } from "../../parts/basics";
import { useOnPhone } from "../../parts/phone";
import { BulkBar } from "./bulk";
import { FilterFields, type Filters, GroupFilter } from "./filters";
import { groupOf, inOrder, type Placed } from "./groups";
import { Preview } from "./Preview";
import { RunList } from "./RunList";
import { RunRow } from "./RunRow";
import { useListKeys } from "./useListKeys";
import { useSelection } from "./useSelection";
import { useSteadyRows } from "./useSteadyRows";

type ListProps = {
  placed: Placed[];
  /** Where the cursor begins. */
  first?: string;
  isPreviewed: boolean;
  setPreviewed: (shown: boolean) => void;
  onCursor: (id: string) => void;
  footer?: ReactNode;
};

function List({ placed, first, isPreviewed, setPreviewed, onCursor, footer }: ListProps) {
  const [cursor, moveCursor] = useState(first);
  const [isHeld, hold] = useState(false);
  useWindowEvent("keydown", () => hold(false));
  const rows = useSteadyRows(placed, isHeld, cursor);
  const selection = useSelection(rows);
  function setCursor(id: string) {
    moveCursor(id);
    onCursor(id);
  }
  useListKeys({ rows, cursor, setCursor, selection, isPreviewed, setPreviewed });
  const showsProject = new Set(rows.map(({ run }) => run.project)).size > 1;

  /** With a preview, one click fills it and two open the run. */
  function click(event: MouseEvent, id: string) {
    if (!isPreviewed || event.detail !== 1 || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    if (event.shiftKey) selection.toggle(id, true);
    setCursor(id);
  }
  function leaveField({ key, target }: React.KeyboardEvent) {
    if (key === "Escape" && target instanceof Element && target.matches(".preview :is(input, textarea)"))
      document.querySelector<HTMLElement>("[data-cursor] [data-run]")?.focus();
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the keys of the fields inside it
    <div className="triage" onKeyDown={leaveField}>
      <div className="triage-list" data-selecting={selection.runs.length > 0 || undefined}>
        <RunList rows={rows} cursor={cursor} onPointer={hold} footer={footer}>
          {(row) => (
            <RunRow
              {...row}
              isCursor={row.run.id === cursor}
              isSelected={selection.has(row.run.id) && !row.isGone}
              showsProject={showsProject}
              onClick={(event) => click(event, row.run.id)}
              onFocus={() => setCursor(row.run.id)}
              onSelect={(asRange) => selection.toggle(row.run.id, asRange)}
            />
          )}
        </RunList>
        {selection.runs.length > 0 && <BulkBar chosen={selection.runs} onClear={selection.clear} />}
      </div>
      {isPreviewed && <Preview run={rows.find(({ run }) => run.id === cursor)?.run} />}
    </div>
  );
}

type Props = {
  title: string;
  runs: Run[];
  inbox: Run[];
  filters: Filters;
  /** Whether it has a preview, until a person chooses. */
  previews: boolean;
  empty: ReactNode;
  tools?: ReactNode;
  footer?: ReactNode;
};

export function Triage({ title, runs, inbox, filters, previews, empty, tools, footer }: Props) {
  const onPhone = useOnPhone();
  const [wantsPreview, setPreviewed] = useLocalStorage({
    key: `preview ${title}`,
    defaultValue: previews,
    getInitialValueInEffect: false,
  });
  const waiting = new Set(inbox.map(({ id }) => id));
  const placed = runs.filter(filters.keeps).map((run) => ({ run, group: groupOf(run, waiting.has(run.id)) }));
  const shown = placed.filter(({ group }) => !filters.group || group === filters.group).sort(inOrder);
  const narrowing = [filters.search, filters.project, filters.team, filters.group];

  // The cursor is where a person left it. It is put on a run for them only as the screen opens, never on one that comes.
  const remembered = `cursor ${title}`;
  const [first] = useState(() => {
    const last = shown.find(({ run }) => run.id === sessionStorage.getItem(remembered));
    return onPhone ? undefined : (last ?? shown[0])?.run.id;
  });

  return (
    <>
      <div className="bar triage-bar">
        <Title order={1} fz="lg">
          {title}
        </Title>
        <div className="row triage-groups">
          <GroupFilter placed={placed} filters={filters} />
        </div>
        <div className="row triage-fields">
          {tools}
          <FilterFields runs={runs} filters={filters} />
          <IconButton
            className="desk-only"
            label={wantsPreview ? "Hide the preview" : "Show the preview"}
            icon={wantsPreview ? PanelRightClose : PanelRightOpen}
            onClick={() => setPreviewed(!wantsPreview)}
          />
        </div>
      </div>
      {shown.length ? (
        <List
          key={narrowing.join()}
          placed={shown}
          first={shown.find(({ run }) => run.id === first)?.run.id}
          isPreviewed={wantsPreview && !onPhone}
          setPreviewed={setPreviewed}
          onCursor={(id) => sessionStorage.setItem(remembered, id)}
          footer={footer}
        />
      ) : narrowing.some(Boolean) ? (
        <Empty icon={SearchX} title="No run matches" action={footer}>
          Search for other words, or take a filter off.
        </Empty>
      ) : (
        empty
      )}
    </>
  );
}
