// The items of a run's team steps: how each stands, its steps, and what can be done with it.
import { Button, Title } from "@mantine/core";
import { FileDiff, ListChecks, Pencil, Plus, RotateCw, SquareTerminal, Trophy, X } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { type Item, type Run, useItems, useSteps } from "../api/runs";
import { titleOf } from "../canvas/team";
import { Empty, Loaded, Pill, Sentence, type Tone } from "../parts/basics";
import { words } from "../parts/format";
import { same } from "../parts/values";
import { addressOf, dropItem, editItems, retryItem, takeItem } from "./itemForms";
import { isListed, QUIET, Visit } from "./Steps";
import { currentSteps, doneTone, progressOf } from "./standing";

const ITEMS_AT_ONCE = 100;
/** In the order of the filters. */
const TONES: Record<Item["status"], Tone> = {
  waiting: "warn",
  failed: "bad",
  running: "accent",
  merging: "accent",
  queued: "muted",
  kept: "muted",
  dropped: "muted",
};
const toneOf = (run: Run, status: Item["status"]) => (status === "kept" ? doneTone(run) : TONES[status]);
const wordFor = (status: Item["status"]) => (status === "waiting" ? "Needs you" : words(status));

const ACTIONS = [
  ["retry-item", "Retry…", RotateCw, retryItem],
  ["take-item", "Take its work…", Trophy, takeItem],
  ["drop-item", "Drop…", X, dropItem],
] as const;

function Details({ run, item }: { run: Run; item: Item }) {
  const address = addressOf(item);
  const records = useSteps(run.id).data?.filter((each) => each.visit.step.id.startsWith(`${address}/`)) ?? [];
  const agents = new Map(records.flatMap(({ visit }) => (visit.agent ? [[visit.agent, titleOf(visit.step)]] : [])));
  const facts = [item.provider, item.model, item.after.length && `after ${item.after.join(", ")}`].filter(Boolean);
  const link = (query: Record<string, string>) => ({ component: Link, to: `?${new URLSearchParams(query)}` });
  return (
    <div className="visit-body">
      <p className="text">{item.task}</p>
      <p className="text muted">{facts.join(" · ")}</p>
      <p className="text muted">
        <Sentence text={item.note} />
      </p>
      <div className="visit-tools">
        {records.some(({ visit }) => visit.before) && (
          <Button {...QUIET} leftSection={<FileDiff />} {...link({ tab: "changes", step: address })}>
            Its work
          </Button>
        )}
        {[...agents].map(([id, role]) => (
          <Button {...QUIET} key={id} leftSection={<SquareTerminal />} {...link({ tab: "consoles", agent: id })}>
            Console of {role}
          </Button>
        ))}
        {ACTIONS.filter(([name]) => item.controls.includes(name)).map(([name, label, Icon, act]) => (
          <Button {...QUIET} key={name} leftSection={<Icon />} onClick={() => act(run, item)}>
            {label}
          </Button>
        ))}
      </div>
      <div>
        {records.filter(isListed).map((record) => (
          <Visit key={record.visit.id} run={run} record={record} latest={false} />
        ))}
      </div>
    </div>
  );
}

function Row({ run, item }: { run: Run; item: Item }) {
  const [open, setOpen] = useState(false);
  const now = currentSteps(run).find(({ id }) => id.startsWith(`${addressOf(item)}/`));
  const progress = now && item.status !== "merging" && progressOf(run, now.id);
  return (
    <li>
      <details className="item" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="row">
          <span className="item-status">
            <Pill tone={toneOf(run, item.status)}>{wordFor(item.status)}</Pill>
          </span>
          <b className="clip item-id">{item.id}</b>
          <span className="grow clip muted desk-only">{item.task}</span>
          <span className="clip item-now toned" data-tone={progress ? progress.tone : "muted"}>
            {progress ? `${now.role}: ${progress.note}` : item.note}
          </span>
        </summary>
        {open && <Details run={run} item={item} />}
      </details>
    </li>
  );
}

function List({ run, step, items }: { run: Run; step: string; items: Item[] }) {
  const [only, setOnly] = useState<Item["status"]>();
  const [limit, setLimit] = useState(ITEMS_AT_ONCE);
  const counts = Map.groupBy(items, ({ status }) => status);
  const shown = only ? (counts.get(only) ?? []) : items;
  // The list is read a moment after the run, and saving an older one would drop items.
  const idsOf = (list: Run["items"]) => list.filter((each) => each.step === step).map(({ id }) => id);
  const isCurrent = same(idsOf(items), idsOf(run.items));
  const replaces = isCurrent && run.controls.includes("set-items") && run.stalls.some((stall) => stall.step === step);
  return (
    <section aria-label={`Items of ${step}`}>
      <div className="row wrap run-tools">
        <Title order={2}>{step}</Title>
        {(Object.keys(TONES) as Item["status"][])
          .filter((status) => counts.has(status) || status === only)
          .map((status) => (
            <Button
              key={status}
              size="compact-xs"
              className="choice"
              variant="default"
              aria-pressed={only === status}
              leftSection={<span className="dot" data-tone={toneOf(run, status)} />}
              onClick={() => setOnly(only === status ? undefined : status)}
            >
              {wordFor(status)} {counts.get(status)?.length ?? 0}
            </Button>
          ))}
        <span className="grow" />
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
      </div>
      <ul className="list items">
        {shown.slice(0, limit).map((item) => (
          <Row key={item.id} run={run} item={item} />
        ))}
      </ul>
      {shown.length > limit && (
        <Button m="sm" variant="default" onClick={() => setLimit(limit * 2)}>
          Show more items
        </Button>
      )}
    </section>
  );
}

export function Items({ run }: { run: Run }) {
  return (
    <Loaded query={useItems(run.id)}>
      {(items) => {
        const lists = Map.groupBy(items, ({ step }) => step);
        for (const step of run.itemLists) lists.set(step, lists.get(step) ?? []);
        if (!lists.size) return <Empty icon={ListChecks} title="No items" />;
        return [...lists].map(([step, own]) => <List key={step} run={run} step={step} items={own} />);
      }}
    </Loaded>
  );
}
