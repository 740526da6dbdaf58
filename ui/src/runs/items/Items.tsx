// The items of a run's team steps. Each keeps its place in its list, however it fares.
import "./items.css";
import { Button, NativeSelect, TextInput, Title } from "@mantine/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Columns3, ListChecks, Pencil, Plus, Search } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Link } from "react-router";
import { type Item, type Run, useItems, useSteps } from "../../api/runs";
import { fullTitleOf } from "../../canvas/team";
import { Empty, Loaded } from "../../parts/basics";
import { same } from "../../parts/values";
import { QUIET } from "../Steps";
import { ItemRow } from "./ItemRow";
import { editItems } from "./ListDialog";
import { ItemMap, MergeQueue } from "./Overview";
import { type ItemStatus, STATUSES, toneOf, wordFor } from "./statuses";

/** A list up to this long is read at a glance, and needs no map and no search. */
const SHORT_LIST = 12;
const ROW_HEIGHT = 33;

type ListProps = { run: Run; step: string; items: Item[] };

function ListButtons({ run, step, items }: ListProps) {
  // The list is read a moment after the run, and saving an older one would drop items.
  const idsOf = (list: Run["items"]) => list.filter((each) => each.step === step).map(({ id }) => id);
  const isCurrent = same(idsOf(items), idsOf(run.items));
  const replaces = isCurrent && run.controls.includes("set-items") && run.stalls.some((stall) => stall.step === step);
  return (
    <>
      {replaces && (
        <Button {...QUIET} leftSection={<Pencil />} onClick={() => editItems(run, step, items)}>
          Edit the list…
        </Button>
      )}
      {run.controls.includes("add-items") && (
        <Button {...QUIET} leftSection={<Plus />} onClick={() => editItems(run, step)}>
          Add items…
        </Button>
      )}
    </>
  );
}

function List({ run, step, items, heading, merges }: ListProps & { heading: ReactNode; merges: boolean }) {
  const [only, setOnly] = useState<ItemStatus>();
  const [search, setSearch] = useState("");
  const [open, setOpen] = useState<string>();
  const counts = Map.groupBy(items, ({ status }) => status);
  const isWanted = ({ id, task, status }: Item) =>
    (!only || status === only || id === open) && `${id} ${task}`.toLowerCase().includes(search.trim().toLowerCase());
  const shown = items.filter(isWanted);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => shown[index]?.id ?? index,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  function narrow(status: ItemStatus | undefined, text: string, opened?: string) {
    setOnly(status);
    setSearch(text);
    setOpen(opened);
  }
  function goTo(item: Item) {
    flushSync(() => narrow(undefined, "", item.id));
    list.scrollToIndex(items.indexOf(item), { align: "start" });
  }
  const isLong = items.length > SHORT_LIST;

  return (
    <section className="items" aria-label={`Items of ${step}`}>
      <div className="row wrap run-tools">
        {heading}
        {STATUSES.filter((status) => counts.has(status) || status === only).map((status) => (
          <Button
            key={status}
            size="compact-xs"
            className="choice"
            variant="default"
            aria-pressed={only === status}
            leftSection={<span className="item-mark" data-tone={toneOf(run, status)} data-state={status} />}
            onClick={() => narrow(only === status ? undefined : status, search)}
          >
            {wordFor(status)} {counts.get(status)?.length ?? 0}
          </Button>
        ))}
        <span className="grow" />
        <ListButtons run={run} step={step} items={items} />
        {isLong && (
          <TextInput
            w={150}
            aria-label="Search the items"
            placeholder="Search"
            leftSection={<Search />}
            value={search}
            onChange={({ target }) => narrow(only, target.value)}
          />
        )}
      </div>
      {isLong && <ItemMap run={run} items={items} onPick={goTo} />}
      {merges && <MergeQueue items={items} />}
      <div className="item-list" ref={scroller}>
        <div style={{ height: list.getTotalSize(), position: "relative" }}>
          {list.getVirtualItems().map(({ index, key, start }) => {
            const item = shown[index] as Item;
            return (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                className="virtual-row"
                style={{ top: start }}
              >
                <ItemRow
                  run={run}
                  item={item}
                  isOpen={open === item.id}
                  onToggle={(isOpen) => setOpen((last) => (isOpen ? item.id : last === item.id ? undefined : last))}
                />
              </div>
            );
          })}
        </div>
        {!shown.length && <p className="text muted run-section">{items.length ? "No item matches." : "No items."}</p>}
      </div>
    </section>
  );
}

export function Items({ run }: { run: Run }) {
  const [chosen, choose] = useState<string>();
  const steps = new Map(useSteps(run.id).data?.map(({ visit }) => [visit.step.id, visit.step]));
  const titleFor = (id: string) => fullTitleOf(steps.get(id) ?? { id, kind: "team" });
  const outermost = run.itemLists.filter((id) => !run.itemLists.some((other) => id.startsWith(`${other}/`)));
  const step = chosen && run.itemLists.includes(chosen) ? chosen : outermost.at(-1);
  const items = useItems(run.id);
  if (!step) return <Empty icon={ListChecks} title="No items" />;

  const definition = steps.get(step);
  const heading =
    run.itemLists.length > 1 ? (
      <NativeSelect
        aria-label="The items of"
        data={run.itemLists.map((id) => ({ value: id, label: titleFor(id) }))}
        value={step}
        onChange={({ target }) => choose(target.value)}
      />
    ) : (
      <Title order={2}>{titleFor(step)}</Title>
    );
  const comparison = definition?.kind === "team" && (definition.keep === "best" || definition.keep === "first") && (
    <Button variant="default" leftSection={<Columns3 />} component={Link} to={`/runs/${run.id}/compare/${step}`}>
      Compare
    </Button>
  );
  const isAtWork = run.steps.some(({ id }) => id === step);
  return (
    <Loaded query={items}>
      {(all) => (
        <List
          key={step}
          run={run}
          step={step}
          items={all.filter((item) => item.step === step)}
          heading={
            <>
              {heading}
              {comparison}
            </>
          }
          merges={isAtWork && definition?.kind === "team" && definition.keep !== "none"}
        />
      )}
    </Loaded>
  );
}
